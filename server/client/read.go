package client

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// ErrProtocol is wrapped by the error for bytes that are not a RESP reply.
var ErrProtocol = errors.New("not a RESP reply")

const (
	maxDepth     = 128
	maxLineBytes = 1 << 20
	maxLength    = 1 << 40 // of a string or an aggregate; only keeps arithmetic from overflowing

	maxItemsAhead = 1024 // that an aggregate gets room for before they have arrived
)

var kindByMark = [256]Kind{
	'+': KindStatus, '-': KindError, '!': KindError, ':': KindInt, '$': KindBulk,
	',': KindDouble, '(': KindBigNumber, '#': KindBool, '=': KindVerbatim, '_': KindNull,
	'*': KindArray, '~': KindSet, '%': KindMap, '>': KindPush,
}

func readValue(in *bufio.Reader, depth int) (Value, error) {
	if depth > maxDepth {
		return Value{}, fmt.Errorf("%w: nested more than %d deep", ErrProtocol, maxDepth)
	}
	line, err := readLine(in)
	if err != nil {
		return Value{}, err
	}
	mark, rest := line[0], line[1:]
	v := Value{Kind: kindByMark[mark]}
	switch {
	case v.Kind == 0:
		return Value{}, malformed(line)
	case string(line) == "+QUEUED": // spares an allocation for each command of a transaction
		v.Text = "QUEUED"
		return v, nil
	case mark == '+', mark == '-', mark == ',', mark == '(':
		v.Text = string(rest)
		return v, nil
	case string(line) == "_", string(line) == "#f":
		return v, nil
	case string(line) == "#t":
		v.Int = 1
		return v, nil
	case string(line) == "$-1":
		return Value{Kind: KindNull}, nil
	case string(line) == "*-1":
		return Value{Kind: KindNullArray}, nil
	}

	n, err := strconv.ParseInt(string(rest), 10, 64)
	switch {
	case err == nil && v.Kind == KindInt:
		v.Int = n
	case err != nil || n < 0 || n > maxLength || v.Kind == KindNull || v.Kind == KindBool:
		err = malformed(line)
	case v.Kind == KindMap:
		v.Items, err = readItems(in, 2*n, depth)
	case v.Kind.IsAggregate():
		v.Items, err = readItems(in, n, depth)
	case v.Kind == KindVerbatim:
		v.Text, err = readVerbatim(in, n)
	default:
		v.Text, err = readString(in, n)
	}
	return v, err
}

func readItems(in *bufio.Reader, n int64, depth int) ([]Value, error) {
	// The length is only a claim, so the room for it is bounded over all depths.
	items := slices.Grow([]Value(nil), int(min(n, maxItemsAhead>>depth)))
	for range n {
		item, err := readValue(in, depth+1)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func readVerbatim(in *bufio.Reader, n int64) (string, error) {
	text, err := readString(in, n)
	if err != nil {
		return "", err
	}
	format, text, ok := strings.Cut(text, ":")
	if !ok || len(format) != len("txt") {
		return "", malformed([]byte(format))
	}
	return text, nil
}

func readString(in *bufio.Reader, n int64) (string, error) {
	var text strings.Builder
	for left := n + int64(len("\r\n")); left > 0; {
		piece, err := in.Peek(int(min(left, int64(in.Size()))))
		if err != nil {
			return "", cutShort(err)
		}
		text.Write(piece)
		left -= int64(len(piece))
		_, _ = in.Discard(len(piece))
	}
	s, ok := strings.CutSuffix(text.String(), "\r\n")
	if !ok {
		return "", fmt.Errorf("%w: a string is longer than its stated %d bytes", ErrProtocol, n)
	}
	return s, nil
}

// readLine returns a line that is not empty, without its end. It is valid until the next read.
func readLine(in *bufio.Reader) ([]byte, error) {
	var start []byte // of a line that is longer than the buffer
	line, err := in.ReadSlice('\n')
	for errors.Is(err, bufio.ErrBufferFull) {
		if start = append(start, line...); len(start) > maxLineBytes {
			return nil, malformed(start)
		}
		line, err = in.ReadSlice('\n')
	}
	if err != nil {
		return nil, cutShort(err)
	}
	if start != nil {
		line = append(start, line...)
	}
	if text, ok := bytes.CutSuffix(line, []byte("\r\n")); ok && len(text) > 0 {
		return text, nil
	}
	return nil, malformed(line)
}

func malformed(text []byte) error { return fmt.Errorf("%w: %.40q", ErrProtocol, text) }

func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
