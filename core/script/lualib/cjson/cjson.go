// Package cjson is Redis's JSON library for scripts, Lua CJSON 2.1.0.
package cjson

import (
	"fmt"
	"math"
	"slices"

	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
	"holdfast/core/script/lualib/numeral"
)

// maxDepth bounds the recursion whatever depth a script allows.
const maxDepth = interp.MaxValues / 2

// A mode is an index into modeNames.
type mode int

const (
	off mode = iota
	on
	asNull
)

var modeNames = []string{"off", "on", "null"}

type settings struct {
	// An array is too sparse if its highest index is above both sparseSafe and
	// sparseRatio times its count. It is then an error, or converted to an object.
	sparseConvert           mode
	sparseRatio, sparseSafe int

	encodeDepth, decodeDepth     int
	encodeInvalid, decodeInvalid mode // numbers that JSON does not have
	precision                    int
	keepBuffer                   mode // only reported back
}

var defaults = settings{
	sparseRatio: 2, sparseSafe: 10, encodeDepth: 1000, decodeDepth: 1000,
	decodeInvalid: on, precision: 14, keepBuffer: on,
}

// A Codec is the state behind one copy of the library.
type Codec struct{ settings }

// NewCodec returns a Codec with the default settings.
func NewCodec() *Codec { return &Codec{defaults} }

// A nullValue is cjson.null.
type nullValue struct{}

func (nullValue) Type() lua.Type { return lua.TypeUserData }

// Reset goes back to the default settings.
func (j *Codec) Reset() { j.settings = defaults }

// Library makes the table that scripts know as cjson.
func (j *Codec) Library(m *interp.Machine) *lua.Table {
	library := m.Library([]interp.Export{
		{Name: "decode", Func: j.decode},
		{Name: "decode_invalid_numbers", Func: modeSetter(&j.decodeInvalid, on)},
		{Name: "decode_max_depth", Func: integerSetter(&j.decodeDepth, math.MaxInt32)},
		{Name: "encode", Func: j.encode},
		{Name: "encode_invalid_numbers", Func: modeSetter(&j.encodeInvalid, asNull)},
		{Name: "encode_keep_buffer", Func: modeSetter(&j.keepBuffer, on)},
		{Name: "encode_max_depth", Func: integerSetter(&j.encodeDepth, math.MaxInt32)},
		{Name: "encode_number_precision", Func: integerSetter(&j.precision, defaults.precision)},
		{Name: "encode_sparse_array", Func: j.setSparse},
		{Name: "new", Func: j.another},
	})
	library.Define("null", nullValue{})
	library.Define("_NAME", lua.String("cjson"))
	library.Define("_VERSION", lua.String("2.1.0"))
	return library
}

func (j *Codec) another(c interp.Call) {
	c.Spend(100, 1024) // for the Codec and the constants
	c.Return(NewCodec().Library(c.Machine))
}

func (j *Codec) setSparse(c interp.Call) {
	checkAtMost(c, 3)
	c.Return(
		setMode(c, 1, &j.sparseConvert, on),
		setInteger(c, 2, &j.sparseRatio, 0, math.MaxInt32),
		setInteger(c, 3, &j.sparseSafe, 0, math.MaxInt32))
}

func modeSetter(setting *mode, highest mode) interp.Func {
	return func(c interp.Call) {
		checkAtMost(c, 1)
		c.Return(setMode(c, 1, setting, highest))
	}
}

func integerSetter(setting *int, highest int) interp.Func {
	return func(c interp.Call) {
		checkAtMost(c, 1)
		c.Return(setInteger(c, 1, setting, 1, highest))
	}
}

// setMode applies argument n, if there is one, and returns the setting.
func setMode(c interp.Call, n int, setting *mode, highest mode) lua.Value {
	switch c.Arg(n) {
	case lua.Nil:
	case lua.False:
		*setting = off
	case lua.True:
		*setting = on
	default:
		name := numeral.BeforeNUL(c.Text(n))
		i := slices.Index(modeNames[:highest+1], name)
		if i < 0 {
			c.FailArgument(n, "invalid option '"+name+"'")
		}
		*setting = mode(i)
	}
	if *setting == asNull {
		return lua.String(modeNames[asNull])
	}
	return lua.Bool(*setting == on)
}

// setInteger is like setMode. Redis blames the first argument, whatever n is.
func setInteger(c interp.Call, n int, setting *int, lowest, highest int) lua.Value {
	value := c.IntOr(n, *setting)
	if value < lowest || value > highest {
		c.FailArgument(1, fmt.Sprintf("expected integer between %d and %d", lowest, highest))
	}
	*setting = value
	return lua.Number(value)
}

func checkAtMost(c interp.Call, arguments int) {
	if len(c.Args) > arguments {
		c.FailArgument(arguments+1, "found too many arguments")
	}
}

func checkOneArgument(c interp.Call) {
	if len(c.Args) != 1 {
		c.FailArgument(1, "expected 1 argument")
	}
}
