package lualib

import (
	"fmt"
	"math/bits"

	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
	"holdfast/core/script/lualib/numeral"
)

var bitExports = []interp.Export{
	{Name: "arshift", Func: shifting(func(x uint32, n int) uint32 { return uint32(int32(x) >> n) })},
	{Name: "band", Func: combining(func(x, y uint32) uint32 { return x & y })},
	{Name: "bnot", Func: mapping(func(x uint32) uint32 { return ^x })},
	{Name: "bor", Func: combining(func(x, y uint32) uint32 { return x | y })},
	{Name: "bswap", Func: mapping(bits.ReverseBytes32)},
	{Name: "bxor", Func: combining(func(x, y uint32) uint32 { return x ^ y })},
	{Name: "lshift", Func: shifting(func(x uint32, n int) uint32 { return x << n })},
	{Name: "rol", Func: shifting(bits.RotateLeft32)},
	{Name: "ror", Func: shifting(func(x uint32, n int) uint32 { return bits.RotateLeft32(x, -n) })},
	{Name: "rshift", Func: shifting(func(x uint32, n int) uint32 { return x >> n })},
	{Name: "tobit", Func: mapping(func(x uint32) uint32 { return x })},
	{Name: "tohex", Func: bitTohex},
}

// word returns argument n rounded to even, modulo 2^32: adding 2^52 + 2^51
// leaves that in the low bits of the mantissa.
func word(c interp.Call, n int) uint32 { return uint32(numeral.Bits(c.Number(n) + (1<<52 + 1<<51))) }

func returnWord(c interp.Call, x uint32) { c.Return(lua.Number(int32(x))) }

func mapping(f func(uint32) uint32) interp.Func {
	return func(c interp.Call) { returnWord(c, f(word(c, 1))) }
}

func shifting(f func(x uint32, n int) uint32) interp.Func {
	return func(c interp.Call) { returnWord(c, f(word(c, 1), int(word(c, 2)%32))) }
}

func combining(f func(x, y uint32) uint32) interp.Func {
	return func(c interp.Call) {
		c.Spend(len(c.Args), 0)
		x := word(c, 1)
		for n := len(c.Args); n > 1; n-- {
			x = f(x, word(c, n))
		}
		returnWord(c, x)
	}
}

func bitTohex(c interp.Call) {
	const all = 8
	x, digits, format := word(c, 1), all, "%08x"
	if len(c.Args) > 1 {
		digits = int(int32(word(c, 2)))
	}
	if digits < 0 {
		digits, format = -digits, "%08X"
	}
	c.Spend(8, all)
	c.Return(lua.String(fmt.Sprintf(format, x)[max(all-digits, 0):]))
}
