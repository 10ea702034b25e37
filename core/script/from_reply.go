package script

import (
	"holdfast/core/reply"
	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
	"holdfast/core/wire"
)

// readReply converts the next reply, as Redis would after rendering it in the script's version of RESP.
func (e *engine) readReply(in *wire.Reader) interp.Value {
	switch element := reply.Next(in); element.Kind {
	case reply.Int:
		return interp.Number(float64(element.Int))
	case reply.Bulk:
		return e.CopyText(element.Text)
	case reply.Status:
		return e.tableOf("ok", e.CopyText(element.Text))
	case reply.Error:
		t := e.errorTable(string(element.Text))
		e.RawSet(t, lua.String("ignore_error_stats_update"), lua.True)
		return t
	default:
		if e.resp3 {
			return e.readRESP3(in, element)
		}
		return e.readRESP2(in, element)
	}
}

func (e *engine) readRESP2(in *wire.Reader, element reply.Element) interp.Value {
	switch element.Kind {
	case reply.Null, reply.NullArray:
		return lua.False
	case reply.Double:
		e.Spend(16, 48)
		return lua.String(formatExactly(element.Float))
	case reply.Verbatim:
		return e.CopyText(element.Text)
	case reply.Keyed:
		return e.readPairs(in, element.Len)
	default:
		return e.readArray(in, element.Children())
	}
}

func (e *engine) readRESP3(in *wire.Reader, element reply.Element) interp.Value {
	switch element.Kind {
	case reply.Null, reply.NullArray:
		return lua.Nil
	case reply.Double:
		return e.tableOf("double", interp.Number(element.Float))
	case reply.Verbatim:
		t := e.tableOf("string", e.CopyText(element.Text))
		e.RawSet(t, lua.String("format"), lua.String("txt"))
		return e.tableOf("verbatim_string", t)
	case reply.Pairs:
		return e.readPairs(in, element.Len)
	case reply.Set:
		t := e.NewTable()
		for range element.Len {
			e.RawSet(t, e.readReply(in), lua.True)
		}
		return e.tableOf("set", t)
	case reply.Map, reply.Keyed:
		t := e.NewTable()
		for range element.Len {
			e.RawSet(t, e.readReply(in), e.readReply(in))
		}
		return e.tableOf("map", t)
	default:
		return e.readArray(in, element.Len)
	}
}

// maxReserved bounds the room that an array gets before its slots are charged for.
const maxReserved = 1024

func (e *engine) readArray(in *wire.Reader, n int) interp.Value {
	t := lua.NewTable(e, min(n, maxReserved))
	for range n {
		t.Append(e, e.readReply(in))
	}
	return t
}

func (e *engine) readPairs(in *wire.Reader, n int) interp.Value {
	t := lua.NewTable(e, min(n, maxReserved))
	for range n {
		t.Append(e, e.readArray(in, 2))
	}
	return t
}
