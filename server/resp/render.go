package resp

import (
	"strconv"
	"unsafe"

	"github.com/tidwall/redcon"

	"holdfast/core/number"
	"holdfast/core/piecewise"
	"holdfast/core/reply"
	"holdfast/core/wire"
)

// Protocol is a version of RESP.
type Protocol int

// The versions.
const (
	RESP2 Protocol = 2
	RESP3 Protocol = 3
)

// RenderNext appends the next reply of r, which is in the form of package reply.
// If r fails, what was appended is not a whole reply.
func RenderNext(dst []byte, r *wire.Reader, protocol Protocol) []byte {
	e := reply.Next(r)
	if protocol == RESP3 {
		dst = appendRESP3(dst, e)
	} else {
		dst = appendRESP2(dst, e)
	}
	nested := protocol == RESP3 && e.Kind == reply.Pairs || protocol == RESP2 && e.Kind == reply.Keyed
	for i := 0; i < e.Children() && r.Err() == nil; i++ {
		if nested && i%2 == 0 {
			dst = redcon.AppendArray(dst, 2)
		}
		dst = RenderNext(dst, r, protocol)
	}
	return dst
}

// RenderPush appends one sound reply that no command has asked for. Under RESP3,
// an array becomes a push.
func RenderPush(dst, push []byte, protocol Protocol) []byte {
	start, r := len(dst), wire.NewReader(push)
	if dst = RenderNext(dst, &r, protocol); protocol == RESP3 && dst[start] == '*' {
		dst[start] = '>'
	}
	return dst
}

// FillLastBulk takes output that ends with an empty bulk string, and returns it in
// parts, with text in that string. It changes the output and does not copy text, so
// the parts are only to be read.
func FillLastBulk(output []byte, text string) [3][]byte {
	head := appendHeader(output[:len(output)-len("$0\r\n\r\n")], '$', len(text))
	return [...][]byte{head, unsafe.Slice(unsafe.StringData(text), len(text)), []byte("\r\n")}
}

func appendRESP2(dst []byte, e reply.Element) []byte {
	switch e.Kind {
	case reply.Status:
		return redcon.AppendString(dst, borrow(e.Text))
	case reply.Error:
		return redcon.AppendError(dst, borrow(e.Text))
	case reply.Int, reply.Truth:
		return redcon.AppendInt(dst, e.Int)
	case reply.Bulk, reply.Verbatim, reply.BigNumber:
		return append(piecewise.Append(appendHeader(dst, '$', len(e.Text)), e.Text), "\r\n"...)
	case reply.Formatted:
		return redcon.AppendBulk(dst, e.Text[reply.FormatBytes:])
	case reply.Double:
		var digits [32]byte
		return redcon.AppendBulk(dst, number.AppendDouble(digits[:0], e.Float))
	case reply.Null:
		return redcon.AppendNull(dst)
	case reply.NullArray:
		return redcon.AppendArray(dst, -1)
	case reply.Keyed:
		return redcon.AppendArray(dst, e.Len)
	default:
		return redcon.AppendArray(dst, e.Children())
	}
}

// appendRESP3 has the forms that differ from RESP2, which redcon lacks.
func appendRESP3(dst []byte, e reply.Element) []byte {
	switch e.Kind {
	case reply.Double:
		return append(number.AppendDouble(append(dst, ','), e.Float), "\r\n"...)
	case reply.Verbatim:
		const format = "txt:"
		dst = append(appendHeader(dst, '=', len(format)+len(e.Text)), format...)
		return append(append(dst, e.Text...), "\r\n"...)
	case reply.Formatted:
		return append(append(appendHeader(dst, '=', len(e.Text)), e.Text...), "\r\n"...)
	case reply.BigNumber:
		return append(append(append(dst, '('), e.Text...), "\r\n"...)
	case reply.Truth:
		return append(dst, '#', "ft"[e.Int], '\r', '\n')
	case reply.Null, reply.NullArray:
		return append(dst, "_\r\n"...)
	case reply.Set:
		return appendHeader(dst, '~', e.Len)
	case reply.Map, reply.Keyed:
		return appendHeader(dst, '%', e.Len)
	case reply.Pairs:
		return redcon.AppendArray(dst, e.Len)
	default:
		return appendRESP2(dst, e)
	}
}

func appendHeader(dst []byte, kind byte, n int) []byte {
	return append(strconv.AppendInt(append(dst, kind), int64(n), 10), "\r\n"...)
}

// borrow spares a copy of text that redcon only reads.
func borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
