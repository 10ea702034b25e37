package client

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func read(wire string) (Value, error) {
	return readValue(bufio.NewReaderSize(iotest.OneByteReader(strings.NewReader(wire)), 16), 0)
}

var printed = map[string]string{
	"+OK\r\n":                               "OK",
	"-ERR a line past the buffer\r\n":       "(error) ERR a line past the buffer",
	"!5\r\nERR x\r\n":                       "(error) ERR x",
	":-7\r\n":                               "(integer) -7",
	"$0\r\n\r\n":                            `""`,
	"$7\r\na\r\n\"\\\x00\xff\r\n":           `"a\r\n\"\\\x00\xff"`,
	"$-1\r\n":                               "(nil)",
	"*-1\r\n":                               "(nil)",
	"_\r\n":                                 "(nil)",
	",1.5\r\n":                              "(double) 1.5",
	"(12\r\n":                               "(big number) 12",
	"#t\r\n":                                "(true)",
	"#f\r\n":                                "(false)",
	"=21\r\ntxt:key:value, as it\n\r\n":     "key:value, as it\n",
	"*0\r\n":                                "(empty array)",
	"%0\r\n":                                "(empty hash)",
	"~1\r\n+a\r\n":                          "1~ a",
	">1\r\n+a\r\n":                          "1) a",
	"%2\r\n+a\r\n:1\r\n+b\r\n_\r\n":         "1# a => (integer) 1\n2# b => (nil)",
	"*2\r\n*2\r\n+a\r\n+b\r\n+c\r\n":        "1) 1) a\n   2) b\n2) c",
	"*10\r\n" + strings.Repeat("+\r\n", 10): " 1) \n 2) \n 3) \n 4) \n 5) \n 6) \n 7) \n 8) \n 9) \n10) ",
}

func TestRepliesPrintAsInRedisCLI(t *testing.T) {
	for wire, want := range printed {
		if v, err := read(wire); err != nil || v.String() != want {
			t.Errorf("%q reads as %q, %v; want %q", wire, v, err, want)
		}
		for n := range len(wire) {
			if _, err := read(wire[:n]); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%q: got %v; want an unexpected end", wire[:n], err)
			}
		}
	}
}

func TestMalformedReplies(t *testing.T) {
	for _, wire := range []string{
		"\r\n", "+OK\n", "HTTP/1.1 400 Bad Request\r\n", ":x\r\n", ":\r\n", "$-2\r\n", "~-1\r\n", "_0\r\n", "#1\r\n",
		"$1\r\nab\r\n", "=2\r\nab\r\n", "$9223372036854775807\r\n", "%9223372036854775807\r\n",
		strings.Repeat("*1\r\n", 1000), "+" + strings.Repeat("x", 2*maxLineBytes),
	} {
		if _, err := read(wire); !errors.Is(err, ErrProtocol) {
			t.Errorf("%.40q: got %v; want ErrProtocol", wire, err)
		}
	}
}

func TestDeclaredLengthsReserveNothing(t *testing.T) {
	for _, wire := range []string{"$1000000000000\r\nab", "*1000000000000\r\n:1\r\n"} {
		if _, err := read(wire); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%q: got %v; want an unexpected end", wire, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for wire := range printed {
		f.Add(wire)
	}
	f.Fuzz(func(t *testing.T, wire string) {
		v, err := read(wire)
		if err != nil {
			if !errors.Is(err, ErrProtocol) && !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("unexpected error %v", err)
			}
			return
		}
		if again, err := read(wire + "+next\r\n"); err != nil || again.String() != v.String() {
			t.Errorf("%q depends on what follows it: %v, %v", wire, again, err)
		}
	})
}
