// Package cjson is Redis's JSON library for scripts, Lua CJSON 2.1.0.
package cjson

import (
	"fmt"
	"math"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"holdfast/core/script/lualib/call"
	"holdfast/core/script/lualib/numeral"
)

// maxDepth bounds the recursion whatever depth a script allows.
const maxDepth = call.MaxValues / 2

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
type Codec struct {
	settings
	null *lua.LUserData
}

// NewCodec returns a Codec with the default settings.
func NewCodec() *Codec { return &Codec{defaults, &lua.LUserData{Metatable: lua.LNil}} }

// Reset goes back to the default settings.
func (j *Codec) Reset() { j.settings = defaults }

// Library makes the table that scripts know as cjson.
func (j *Codec) Library(c call.Call) *lua.LTable {
	library := c.Library([]call.Export{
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
	library.RawSetString("null", j.null)
	library.RawSetString("_NAME", lua.LString("cjson"))
	library.RawSetString("_VERSION", lua.LString("2.1.0"))
	return library
}

func (j *Codec) another(c call.Call) int {
	c.Spend(250, 32*call.FunctionBytes)
	return c.Return((&Codec{defaults, j.null}).Library(c))
}

func (j *Codec) setSparse(c call.Call) int {
	checkAtMost(c, 3)
	return c.Return(
		setMode(c, 1, &j.sparseConvert, on),
		setInteger(c, 2, &j.sparseRatio, 0, math.MaxInt32),
		setInteger(c, 3, &j.sparseSafe, 0, math.MaxInt32))
}

func modeSetter(setting *mode, highest mode) call.Func {
	return func(c call.Call) int {
		checkAtMost(c, 1)
		return c.Return(setMode(c, 1, setting, highest))
	}
}

func integerSetter(setting *int, highest int) call.Func {
	return func(c call.Call) int {
		checkAtMost(c, 1)
		return c.Return(setInteger(c, 1, setting, 1, highest))
	}
}

// setMode applies argument n, if there is one, and returns the setting.
func setMode(c call.Call, n int, setting *mode, highest mode) lua.LValue {
	switch c.L.Get(n) {
	case lua.LNil:
	case lua.LFalse:
		*setting = off
	case lua.LTrue:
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
		return lua.LString(modeNames[asNull])
	}
	return lua.LBool(*setting == on)
}

// setInteger is like setMode. Redis blames the first argument, whatever n is.
func setInteger(c call.Call, n int, setting *int, lowest, highest int) lua.LValue {
	value := c.IntOr(n, *setting)
	if value < lowest || value > highest {
		c.FailArgument(1, fmt.Sprintf("expected integer between %d and %d", lowest, highest))
	}
	*setting = value
	return lua.LNumber(value)
}

func checkAtMost(c call.Call, arguments int) {
	if c.L.GetTop() > arguments {
		c.FailArgument(arguments+1, "found too many arguments")
	}
}

func checkOneArgument(c call.Call) {
	if c.L.GetTop() != 1 {
		c.FailArgument(1, "expected 1 argument")
	}
}
