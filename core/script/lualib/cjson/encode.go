package cjson

import (
	"fmt"
	"math"
	"strconv"

	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
	"holdfast/core/script/lualib/numeral"
)

// The bytes that have an escape of one letter, and those letters.
const escapedBytes, escapeLetters = "\"\\/\b\f\n\r\t", `"\/bfnrt`

var escapes = func() (escapes [256]string) {
	for c := range escapes {
		if c < ' ' || c == 0x7f {
			escapes[c] = fmt.Sprintf(`\u%04x`, c)
		}
	}
	for i, c := range escapedBytes {
		escapes[c] = `\` + escapeLetters[i:i+1]
	}
	return escapes
}()

type encoder struct {
	*Codec
	call interp.Call
	out  interp.Buffer
}

func (j *Codec) encode(c interp.Call) {
	checkOneArgument(c)
	e := encoder{j, c, c.NewBuffer()}
	e.value(c.Arg(1), 0)
	c.Return(e.out.Value())
}

func (e *encoder) refuse(v lua.Value, reason string) {
	e.call.Fail("Cannot serialise %s: %s", v.Type(), reason)
}

func (e *encoder) value(v lua.Value, depth int) {
	switch v := v.(type) {
	case lua.String:
		e.text(string(v))
	case lua.Number:
		e.number(v)
	case lua.Bool:
		e.out.Add(strconv.FormatBool(bool(v)))
	case *lua.Table:
		if depth++; depth > min(e.encodeDepth, maxDepth) {
			e.call.Fail("Cannot serialise, excessive nesting (%d)", depth)
		}
		e.call.Descend(depth)
		if length := e.arrayLength(v); length > 0 {
			e.array(v, length, depth)
		} else {
			e.object(v, depth)
		}
	default:
		if v != lua.Nil && v != (nullValue{}) {
			e.refuse(v, "type not supported")
		}
		e.out.Add("null")
	}
}

func (e *encoder) text(s string) {
	e.out.Add(`"`)
	e.out.AddEscaped(s, &escapes)
	e.out.Add(`"`)
}

func (e *encoder) number(n lua.Number) {
	f := float64(n)
	if math.IsNaN(f) || math.IsInf(f, 0) {
		switch e.encodeInvalid {
		case off:
			e.refuse(n, "must not be NaN or Inf")
		case asNull:
			e.out.Add("null")
			return
		}
	}
	e.call.Spend(8, 0)
	e.out.Add(numeral.FormatDigits(f, e.precision))
}

// arrayLength is 0 for a table that is to be an object.
func (e *encoder) arrayLength(t *lua.Table) int {
	highest, count := 0, 0
	for key := range e.call.Pairs(t) {
		n, _ := key.(lua.Number)
		if n < 1 || n > math.MaxInt32 || n != lua.Number(int(n)) {
			return 0
		}
		highest, count = max(highest, int(n)), count+1
	}
	if e.sparseRatio > 0 && highest > max(count*e.sparseRatio, e.sparseSafe) {
		if e.sparseConvert == off {
			e.refuse(t, "excessively sparse array")
		}
		return 0
	}
	return highest
}

func (e *encoder) array(t *lua.Table, length, depth int) {
	e.out.Add("[")
	for i := range length {
		if i > 0 {
			e.out.Add(",")
		}
		e.value(e.call.At(t, i+1), depth)
	}
	e.out.Add("]")
}

func (e *encoder) object(t *lua.Table, depth int) {
	e.out.Add("{")
	empty := e.out.Len()
	for key, v := range e.call.Pairs(t) {
		if e.out.Len() > empty {
			e.out.Add(",")
		}
		switch key := key.(type) {
		case lua.String:
			e.text(string(key))
		case lua.Number:
			e.out.Add(`"`)
			e.number(key)
			e.out.Add(`"`)
		default:
			e.refuse(key, "table key must be a number or string")
		}
		e.out.Add(":")
		e.value(v, depth)
	}
	e.out.Add("}")
}
