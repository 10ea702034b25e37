package interp

import (
	"holdfast/core/script/lua"
	"holdfast/core/script/lualib/numeral"
)

// A Func is a Lua function that is written in Go. Its results are what it pushes.
// It charges for its work by the script and its data alone, never by what Go
// really allocated, since every node must run out at the same point.
type Func func(Call)

// A Call is one call of a Func. Its methods count arguments from 1, and those
// that want a type raise Lua's error for any other.
type Call struct {
	*Machine
	Args []Value
	name string // of the function, for errors
}

// An Export is a function of a library.
type Export struct {
	Name string
	Func Func
}

// Function makes a Lua value of f.
func (m *Machine) Function(name string, f Func) Value {
	return m.charged(&function{native: f, name: name})
}

// Export adds functions to a table, which pairs then visits in their order.
func (m *Machine) Export(t *lua.Table, exports []Export) {
	for _, export := range exports {
		m.RawSet(t, lua.String(export.Name), m.Function(export.Name, export.Func))
	}
}

// Library makes a table of functions.
func (m *Machine) Library(exports []Export) *lua.Table {
	library := m.NewTable()
	m.Export(library, exports)
	return library
}

// Return pushes several results.
func (c Call) Return(values ...Value) { c.pushAll(values) }

// Apply calls a value for a library, which counts as a level in errors, and returns its first result.
func (c Call) Apply(callee Value, args ...Value) Value {
	base := len(c.stack)
	c.pushAll(args)
	c.callAsGo(callee, base)
	return c.first(base)
}

// Arg returns an argument, or nil.
func (c Call) Arg(n int) Value {
	if n > len(c.Args) {
		return lua.Nil
	}
	return c.Args[n-1]
}

// Has reports whether an argument is given and not nil.
func (c Call) Has(n int) bool { return !lua.IsNil(c.Arg(n)) }

func (c Call) required(n int) Value {
	if n > len(c.Args) {
		c.FailArgument(n, "value expected")
	}
	return c.Args[n-1]
}

// Table returns an argument that must be a table.
func (c Call) Table(n int) *lua.Table {
	t, ok := c.Arg(n).(*lua.Table)
	if !ok {
		c.FailType(n, "table")
	}
	return t
}

// Callback returns an argument that must be a function.
func (c Call) Callback(n int) Value {
	if c.Arg(n).Type() != lua.TypeFunction {
		c.FailType(n, "function")
	}
	return c.Arg(n)
}

// Text returns an argument as a string.
func (c Call) Text(n int) string {
	text, ok := c.ToText(c.Arg(n))
	if !ok {
		c.FailType(n, "string")
	}
	return text
}

// TextOr is Text for an optional argument.
func (c Call) TextOr(n int, otherwise string) string {
	if !c.Has(n) {
		return otherwise
	}
	return c.Text(n)
}

// Number returns an argument as a number.
func (c Call) Number(n int) float64 {
	f, ok := c.ToNumber(c.Arg(n))
	if !ok {
		c.FailType(n, "number")
	}
	return f
}

// Long returns an argument as C's long.
func (c Call) Long(n int) int { return int(numeral.Int64(c.Number(n))) }

// LongOr is Long for an optional argument.
func (c Call) LongOr(n, otherwise int) int {
	if !c.Has(n) {
		return otherwise
	}
	return c.Long(n)
}

// Int returns an argument as C's int, which keeps the low 32 bits.
func (c Call) Int(n int) int { return int(int32(c.Long(n))) }

// IntOr is Int for an optional argument.
func (c Call) IntOr(n, otherwise int) int { return int(int32(c.LongOr(n, otherwise))) }

// FailType says that an argument is not of the expected type.
func (c Call) FailType(n int, expected string) {
	got := "no value"
	if n <= len(c.Args) {
		got = c.Arg(n).Type().String()
	}
	c.FailArgument(n, expected+" expected, got "+got)
}

// FailArgument says what is wrong with an argument.
func (c Call) FailArgument(n int, problem string) {
	c.Fail("bad argument #%d to '%s' (%s)", n, c.name, problem)
}
