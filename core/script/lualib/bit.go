package lualib

import (
	"fmt"
	"math/bits"

	lua "github.com/yuin/gopher-lua"

	"holdfast/core/script/lualib/call"
	"holdfast/core/script/lualib/numeral"
)

var bitExports = []call.Export{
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
func word(c call.Call, n int) uint32 { return uint32(numeral.Bits(c.Number(n) + (1<<52 + 1<<51))) }

func returnWord(c call.Call, x uint32) int { return c.Return(lua.LNumber(int32(x))) }

func mapping(f func(uint32) uint32) call.Func {
	return func(c call.Call) int { return returnWord(c, f(word(c, 1))) }
}

func shifting(f func(x uint32, n int) uint32) call.Func {
	return func(c call.Call) int { return returnWord(c, f(word(c, 1), int(word(c, 2)%32))) }
}

func combining(f func(x, y uint32) uint32) call.Func {
	return func(c call.Call) int {
		c.Spend(c.L.GetTop(), 0)
		x := word(c, 1)
		for n := c.L.GetTop(); n > 1; n-- {
			x = f(x, word(c, n))
		}
		return returnWord(c, x)
	}
}

func bitTohex(c call.Call) int {
	const all = 8
	x, digits, format := word(c, 1), all, "%08x"
	if c.L.GetTop() > 1 {
		digits = int(int32(word(c, 2)))
	}
	if digits < 0 {
		digits, format = -digits, "%08X"
	}
	c.Spend(8, all)
	return c.Return(lua.LString(fmt.Sprintf(format, x)[max(all-digits, 0):]))
}
