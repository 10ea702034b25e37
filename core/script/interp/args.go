package interp

import (
	lua "github.com/yuin/gopher-lua"

	"holdfast/core/script/lualib/numeral"
)

// Args is the arguments of a Native, counted from 1. The methods that want a
// type raise Lua's error for any other.
type Args struct {
	m      *Machine
	name   string
	Values []Value
}

// Get returns an argument, or nil.
func (a Args) Get(n int) Value {
	if n > len(a.Values) {
		return lua.LNil
	}
	return a.Values[n-1]
}

func (a Args) required(n int) Value {
	if n > len(a.Values) {
		a.fail(n, "value expected")
	}
	return a.Values[n-1]
}

func (a Args) table(n int) *lua.LTable {
	t, ok := a.Get(n).(*lua.LTable)
	if !ok {
		a.failType(n, "table")
	}
	return t
}

func (a Args) text(n int) string {
	text, ok := a.m.ToText(a.Get(n))
	if !ok {
		a.failType(n, "string")
	}
	return text
}

func (a Args) textOr(n int, missing string) string {
	if a.Get(n) == lua.LNil {
		return missing
	}
	return a.text(n)
}

func (a Args) integer(n int) int {
	f, ok := a.m.ToNumber(a.Get(n))
	if !ok {
		a.failType(n, "number")
	}
	return int(int32(numeral.Int64(f)))
}

func (a Args) integerOr(n, missing int) int {
	if a.Get(n) == lua.LNil {
		return missing
	}
	return a.integer(n)
}

func (a Args) failType(n int, wanted string) {
	got := "no value"
	if n <= len(a.Values) {
		got = a.Get(n).Type().String()
	}
	a.fail(n, wanted+" expected, got "+got)
}

func (a Args) fail(n int, why string) { a.m.Fail("bad argument #%d to '%s' (%s)", n, a.name, why) }
