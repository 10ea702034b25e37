package lualib

import (
	"math"
	"slices"
	"strings"

	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
)

var stringExports = []interp.Export{
	{Name: "byte", Func: stringByte},
	{Name: "char", Func: stringChar},
	{Name: "dump", Func: stringDump},
	{Name: "find", Func: stringFind},
	{Name: "format", Func: stringFormat},
	{Name: "gfind", Func: stringGmatch},
	{Name: "gmatch", Func: stringGmatch},
	{Name: "gsub", Func: stringGsub},
	{Name: "len", Func: stringLen},
	{Name: "lower", Func: rewriting(flipCase('A', 'Z'))},
	{Name: "match", Func: stringMatch},
	{Name: "rep", Func: stringRep},
	{Name: "reverse", Func: rewriting(slices.Reverse)},
	{Name: "sub", Func: stringSub},
	{Name: "upper", Func: rewriting(flipCase('a', 'z'))},
}

// absolute turns a position that counts from the end into one from the start.
func absolute(position int, s string) int {
	if position < 0 {
		return max(position+len(s)+1, 0)
	}
	return position
}

// between returns the part of s from one position to another, both included.
func between(s string, first, last int) string {
	first, last = max(absolute(first, s), 1), min(absolute(last, s), len(s))
	if first > last {
		return ""
	}
	return s[first-1 : last]
}

func stringLen(c interp.Call) { c.Return(lua.Number(len(c.Text(1)))) }

func stringSub(c interp.Call) {
	c.Return(lua.String(between(c.Text(1), c.Long(2), c.LongOr(3, -1))))
}

func stringByte(c interp.Call) {
	s, first := c.Text(1), c.LongOr(2, 1)
	part := between(s, first, c.LongOr(3, first))
	if len(c.Args)+len(part) > interp.MaxValues {
		c.Fail("stack overflow (string slice too long)")
	}
	c.Spend(len(part), 0)
	for i := range len(part) {
		c.Push(lua.Number(part[i]))
	}
}

func stringChar(c interp.Call) {
	out := c.NewBuffer()
	for n := 1; n <= len(c.Args); n++ {
		code := c.Int(n)
		if code < 0 || code > math.MaxUint8 {
			c.FailArgument(n, "invalid value")
		}
		out.AddBytes(byte(code))
	}
	c.Return(out.Value())
}

// stringDump always fails: there is no bytecode that anything could load.
func stringDump(c interp.Call) {
	c.Callback(1)
	c.Fail("unable to dump given function")
}

func stringRep(c interp.Call) {
	s, count := c.Text(1), max(c.Int(2), 0)
	size := len(s) * count
	c.Spend(0, size)
	c.Return(lua.String(strings.Repeat(s, count)))
}

// rewriting makes a function that returns a copy of a string, changed in place.
func rewriting(change func([]byte)) interp.Func {
	return func(c interp.Call) {
		s := c.Text(1)
		c.Spend(len(s)/8, 2*len(s))
		text := []byte(s)
		change(text)
		c.Return(lua.String(text))
	}
}

func flipCase(first, last byte) func([]byte) {
	return func(text []byte) {
		for i, c := range text {
			if first <= c && c <= last {
				text[i] ^= 'a' - 'A'
			}
		}
	}
}
