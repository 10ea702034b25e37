package client

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// ErrProtocol is wrapped by the error for bytes that are not a RESP reply.
var ErrProtocol = errors.New("not a RESP reply")

const (
	maxDepth     = 128
	maxLineBytes = 1 << 20
	maxLength    = 1 << 40 // of a string or an aggregate; only keeps arithmetic from overflowing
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
	case strings.IndexByte("+-,(", mark) >= 0:
		v.Text = rest
		return v, nil
	case line == "_", line == "#f":
		return v, nil
	case line == "#t":
		v.Int = 1
		return v, nil
	case line == "$-1":
		return Value{Kind: KindNull}, nil
	case line == "*-1":
		return Value{Kind: KindNullArray}, nil
	}

	n, err := strconv.ParseInt(rest, 10, 64)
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
	var items []Value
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
		return "", malformed(format)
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

// readLine returns a line that is not empty, without its end.
func readLine(in *bufio.Reader) (string, error) {
	var line []byte
	for len(line) <= maxLineBytes {
		piece, err := in.ReadSlice('\n')
		line = append(line, piece...)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil {
			return "", cutShort(err)
		}
		if text, ok := bytes.CutSuffix(line, []byte("\r\n")); ok && len(text) > 0 {
			return string(text), nil
		}
		break
	}
	return "", malformed(string(line))
}

func malformed(text string) error { return fmt.Errorf("%w: %.40q", ErrProtocol, text) }

func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
