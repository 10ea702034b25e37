// Package call is what a Lua function written in Go works with: its arguments,
// checked as Lua 5.1 checks them, errors in Lua 5.1's words, and tables and
// strings whose cost is charged to the script.
//
// A charge depends on the script and its data alone, never on what Go really
// allocated, since every node must run out at the same point.
package call

import (
	lua "github.com/yuin/gopher-lua"

	"holdfast/core/script/lualib/numeral"
	"holdfast/core/script/tables"
)

const (
	// MaxValues is how many values Lua 5.1 lets a function return.
	MaxValues = 8000
	// BytesPerStep is how much memory one step compares or searches. Memory
	// that is charged pays for being written.
	BytesPerStep = 32
	// FunctionBytes is the size of a function with its Go closure.
	FunctionBytes = 160

	callSteps = 3
)

// A Call is one call of a Func. Its arguments count from 1.
type Call struct {
	L *lua.LState
	tables.Meter
	name string // of the function, for errors
}

// A Func pushes its results and returns their count.
type Func func(Call) int

// An Export is a function of a library.
type Export struct {
	Name string
	Func Func
}

// Function makes a Lua value of f.
func (c Call) Function(name string, f Func) *lua.LFunction {
	meter := c.Meter
	return c.L.NewFunction(func(state *lua.LState) int {
		meter.Spend(callSteps, 0)
		return f(Call{state, meter, name})
	})
}

// Library makes a table that pairs visits in the order of exports.
func (c Call) Library(exports []Export) *lua.LTable {
	library := c.L.CreateTable(0, len(exports))
	for _, export := range exports {
		library.RawSetString(export.Name, c.Function(export.Name, export.Func))
	}
	return library
}

// Return pushes values and returns their count.
func (c Call) Return(values ...lua.LValue) int {
	for _, v := range values {
		c.L.Push(v)
	}
	return len(values)
}

// Apply calls f and returns its first result.
func (c Call) Apply(f lua.LValue, args ...lua.LValue) lua.LValue {
	c.Spend(callSteps+len(args), 0)
	c.L.Push(f)
	c.L.Call(c.Return(args...), 1)
	result := c.L.Get(-1)
	c.L.Pop(1)
	return result
}

// AsText converts a string or a number to a string.
func (c Call) AsText(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber:
		c.Spend(8, 24)
		return numeral.Format(float64(v)), true
	}
	return "", false
}

// AsNumber converts a number, or a string that spells one, to a number.
func (c Call) AsNumber(v lua.LValue) (float64, bool) {
	switch v := v.(type) {
	case lua.LNumber:
		return float64(v), true
	case lua.LString:
		c.Spend(numeral.ParseSteps(string(v)), 0)
		return numeral.Parse(string(v))
	}
	return 0, false
}

// Has reports whether argument n is given and not nil.
func (c Call) Has(n int) bool { return c.L.Get(n) != lua.LNil }

// Text returns argument n as a string.
func (c Call) Text(n int) string {
	text, ok := c.AsText(c.L.Get(n))
	if !ok {
		c.FailType(n, "string")
	}
	return text
}

// Number returns argument n as a number.
func (c Call) Number(n int) float64 {
	f, ok := c.AsNumber(c.L.Get(n))
	if !ok {
		c.FailType(n, "number")
	}
	return f
}

// Long returns argument n as C's long.
func (c Call) Long(n int) int { return int(numeral.Int64(c.Number(n))) }

// Int returns argument n as C's int, which keeps the low 32 bits.
func (c Call) Int(n int) int { return int(int32(c.Long(n))) }

// LongOr is Long for an optional argument.
func (c Call) LongOr(n, otherwise int) int {
	if !c.Has(n) {
		return otherwise
	}
	return c.Long(n)
}

// IntOr is Int for an optional argument.
func (c Call) IntOr(n, otherwise int) int {
	if !c.Has(n) {
		return otherwise
	}
	return c.Int(n)
}

// Table returns argument n, which must be a table.
func (c Call) Table(n int) *lua.LTable {
	t, ok := c.L.Get(n).(*lua.LTable)
	if !ok {
		c.FailType(n, "table")
	}
	return t
}

// Callback returns argument n, which must be a function.
func (c Call) Callback(n int) *lua.LFunction {
	f, ok := c.L.Get(n).(*lua.LFunction)
	if !ok {
		c.FailType(n, "function")
	}
	return f
}
