package resp

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

var limits = Limits{ValueBytes: 512 << 20, RequestBytes: 1 << 30}

// parse feeds input to p, step bytes at a time.
func parse(p Parser, input string, step int) (commands [][]string, refusal string) {
	buf, start := []byte(input), 0
	for end := 0; end < len(buf); {
		end = min(end+step, len(buf))
		for {
			args, size, err := p.Next(buf[start:end:end])
			if err != nil {
				protocolErr, _ := errors.AsType[ProtocolError](err)
				return commands, string(protocolErr)
			}
			if size == 0 {
				break
			}
			start += size
			var words []string
			for _, arg := range args {
				words = append(words, string(arg))
			}
			if words != nil {
				commands = append(commands, words)
			}
		}
	}
	return commands, ""
}

func frame(args ...string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "*%d\r\n", len(args))
	for _, arg := range args {
		fmt.Fprintf(&b, "$%d\r\n%s\r\n", len(arg), arg)
	}
	return b.String()
}

type parseCase struct {
	input    string
	commands [][]string
	refusal  string
}

func one(args ...string) [][]string { return [][]string{args} }

var longest = strings.Repeat("a", MaxInlineBytes)

const tooLarge = "the request exceeds the limit of 1073741824 bytes, counting 32 more for each argument"

var parseCases = []parseCase{
	{frame("SET", "", "a\r\n\x00b"), one("SET", "", "a\r\n\x00b"), ""},
	{"*0\r\n*-1\r\n*-7\r\n\r\n\n \t\r\n" + frame("PING"), one("PING"), ""},
	{frame("A") + "B c\n" + frame("D"), [][]string{{"A"}, {"B", "c"}, {"D"}}, ""},
	{frame("A") + "*x\r\n" + frame("B"), one("A"), "invalid multibulk length"},
	{"*2\r\n$3\r\nGET\r\n$536870912\r\nunfinished", nil, ""},
	{"*\r\n", nil, "invalid multibulk length"},
	{"*1\n", nil, "invalid multibulk length"},
	{"*+1\r\n", nil, "invalid multibulk length"},
	{"*01\r\n", nil, "invalid multibulk length"},
	{"*2147483648\r\n", nil, "invalid multibulk length"},
	{"*1000000000\r\n", nil, tooLarge},
	{"*20000000\r\n$536870912\r\n", nil, tooLarge},
	{"*1\r\n$-1\r\n", nil, "invalid bulk length"},
	{"*1\r\n$-2\r\n", nil, "invalid bulk length"},
	{"*1\r\n$536870913\r\n", nil, "invalid bulk length"},
	{"*1\r\n$9223372036854775807\r\n", nil, "invalid bulk length"},
	{"*1\r\n$1\r\nabc\r\n", nil, "invalid bulk length"},
	{"*1\r\n:1\r\n", nil, "expected '$', got ':'"},
	{"*" + longest + "11", nil, "too big mbulk count string"},
	{"*1\r\n$" + longest + "11", nil, "too big bulk count string"},

	{longest + "\r\n", one(longest), ""},
	{longest + "a\r\n", nil, "too big inline request"},
	{"  SET \t k   v \r\n", one("SET", "k", "v"), ""},
	{"$3 abc\r\n", one("$3", "abc"), ""},
	{`a "b c" "" '' k"e y"` + "\n", one("a", "b c", "", "", "ke y"), ""},
	{`"\x41\xfF\xZ1\n\r\t\b\a\"\\\q\x4"` + "\n", one("A\xffxZ1\n\r\t\b\a\"\\qx4"), ""},
	{`'it\'s \n "' a\n` + "\n", one(`it's \n "`, `a\n`), ""},
	{"\"a\n", nil, "unbalanced quotes in request"},
	{"\"a\\\n", nil, "unbalanced quotes in request"},
	{"it's\r\n", nil, "unbalanced quotes in request"},
	{"\"a\"b\r\n", nil, "unbalanced quotes in request"},

	{"GET / HTTP/1.1\r\nFLUSHALL\r\n", nil, string(ErrHTTP)},
	{"GET key HTTP/1.0\n", nil, string(ErrHTTP)},
	{"\r\nPUT /it's HTTP/1.1\r\n", nil, string(ErrHTTP)},
	{"DEL /a HTTP/1.1\r\n", nil, string(ErrHTTP)},
	{"DEL /\xff b HTTP/1.1\r\n", nil, string(ErrHTTP)},
	{"SET http://a.test/ HTTP/1.1\r\n", nil, string(ErrHTTP)},
	{"CONNECT a.test:443 HTTP/1.1\r\n", nil, string(ErrHTTP)},
	{"PRI * HTTP/2.0\r\n\r\nSM\r\n", nil, string(ErrHTTP)},
	{"post anything\r\n", nil, string(ErrHTTP)},
	{"Host: a.test\r\n", nil, string(ErrHTTP)},
	{"SET proto HTTP/1.1\r\n", one("SET", "proto", "HTTP/1.1"), ""},
	{"SET line \"GET / HTTP/1.1\"\r\n", one("SET", "line", "GET / HTTP/1.1"), ""},
	{frame("SET", "/", "HTTP/1.1"), one("SET", "/", "HTTP/1.1"), ""},
}

func check(t *testing.T, p Parser, cases []parseCase) {
	t.Helper()
	for _, c := range cases {
		for _, step := range []int{1, 2, 7, len(c.input)} {
			commands, refusal := parse(p, c.input, step)
			if !reflect.DeepEqual(commands, c.commands) || refusal != c.refusal {
				t.Errorf("%.60q in steps of %d: got %.60q, %q; want %.60q, %q", c.input, step, commands, refusal, c.commands, c.refusal)
			}
		}
	}
}

func TestParser(t *testing.T) { check(t, Parser{Limits: limits}, parseCases) }

func TestStrangersHaveSmallLimits(t *testing.T) {
	ten, value := strings.Fields("a b c d e f g h i j"), strings.Repeat("v", 16<<10)
	check(t, Parser{Limits: limits, Stranger: true}, []parseCase{
		{frame(ten...), one(ten...), ""},
		{frame("AUTH", value), one("AUTH", value), ""},
		{"*11\r\n", nil, "unauthenticated multibulk length"},
		{"*1\r\n$16385\r\n", nil, "unauthenticated bulk length"},
		{"a b c d e f g h i j\n", one(ten...), ""},
		{"a b c d e f g h i j k\n", nil, "unauthenticated multibulk length"},
		{value + "v\n", nil, "unauthenticated bulk length"},
	})
}

func TestRequestLimitIsExact(t *testing.T) {
	request := frame("ab", "c")
	size := len(request) + 2*argOverheadBytes
	if commands, refusal := parse(Parser{Limits: Limits{2, size}}, request+request, 1); len(commands) != 2 {
		t.Errorf("at the limit: got %q, %q", commands, refusal)
	}
	if commands, refusal := parse(Parser{Limits: Limits{2, size - 1}}, request, 1); !strings.Contains(refusal, "limit") {
		t.Errorf("past the limit: got %q, %q", commands, refusal)
	}
}

// Bytes that were checked are spoiled before each further call. A parser that
// went back to them, and so took quadratic time, would object.
func TestParserNeverLooksBack(t *testing.T) {
	for _, unfinished := range []string{"*101\r\n" + strings.Repeat("$3\r\nabc\r\n", 100), strings.Repeat("word ", 200)} {
		p, buf := Parser{Limits: limits}, []byte(unfinished)
		for end := 1; end <= len(buf); end++ {
			if behind := end - 8; behind > 0 {
				buf[behind] = '\n'
			}
			if _, size, err := p.Next(buf[:end]); size != 0 || err != nil {
				t.Fatalf("after %d bytes of %.10q: got size %d, %v", end, unfinished, size, err)
			}
		}
	}
}

func TestParserDoesNotAllocate(t *testing.T) {
	whole, declared := []byte(frame("SET", "key", "value")), []byte("*10000000\r\n$500000000\r\nabc")
	p := Parser{Limits: limits}
	allocations := testing.AllocsPerRun(100, func() {
		waiting := Parser{Limits: limits}
		_, _, _ = waiting.Next(declared)
		_, _, _ = p.Next(whole)
	})
	if allocations != 0 {
		t.Errorf("got %v allocations", allocations)
	}
}

func FuzzParser(f *testing.F) {
	for _, c := range parseCases {
		if len(c.input) < 100 {
			f.Add(c.input, uint8(0), false)
		}
	}
	f.Fuzz(func(t *testing.T, input string, step uint8, stranger bool) {
		p := Parser{Limits: limits, Stranger: stranger}
		commands, refusal := parse(p, input, len(input))
		split, splitRefusal := parse(p, input, int(step)+1)
		if !reflect.DeepEqual(commands, split) || refusal != splitRefusal {
			t.Fatalf("whole: %q, %q; split: %q, %q", commands, refusal, split, splitRefusal)
		}
		// Any bytes survive as an argument, in a frame and between quotes.
		var quoted bytes.Buffer
		for _, c := range []byte(input[:min(len(input), 1000)]) {
			fmt.Fprintf(&quoted, `\x%02x`, c)
		}
		want := [][]string{{"a", input}, {input[:min(len(input), 1000)]}}
		if got, refusal := parse(Parser{Limits: limits}, frame("a", input)+`"`+quoted.String()+"\"\n", int(step)+1); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %q, %q; want %q", got, refusal, want)
		}
	})
}

func BenchmarkParser(b *testing.B) {
	p, request := Parser{Limits: limits}, []byte(frame("SET", "key:000000012345", strings.Repeat("v", 64)))
	for b.Loop() {
		_, _, _ = p.Next(request)
	}
}
