package lualib

import (
	"math"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"holdfast/core/script/lualib/call"
	"holdfast/core/script/lualib/numeral"
)

var structExports = []call.Export{
	{Name: "pack", Func: structPack},
	{Name: "size", Func: structSize},
	{Name: "unpack", Func: structUnpack},
}

func structPack(c call.Call) int {
	layout, out := newLayout(c), c.NewBuffer()
	c.L.Push(lua.LNil) // a missing value is reported as nil
	argument := 1
	for layout.more() {
		field := layout.next(out.Len())
		out.Add(strings.Repeat("\x00", field.padding))
		switch field.kind() {
		case numberField:
			argument++
			var buf [maxIntegerSize]byte
			out.AddBytes(field.encode(c.Number(argument), buf[:field.size], layout.bigEndian)...)
		case textField:
			argument++
			text := c.Text(argument)
			if len(text) < field.size {
				c.FailArgument(argument+1, "string too short") // Redis counts one too far
			}
			if field.size > 0 {
				text = text[:field.size]
			}
			out.Add(text)
			if field.option == 's' {
				out.AddBytes(0)
			}
		case paddingField:
			out.AddBytes(0)
		default:
			layout.control(field.option)
		}
	}
	return c.Return(out.Value())
}

func structUnpack(c call.Call) int {
	layout, data, start := newLayout(c), c.Text(2), c.LongOr(3, 1)
	if start == 0 {
		c.FailArgument(3, "offset must be 1 or greater")
	}
	offset, arguments := start-1, c.L.GetTop()
	take := func(size int) string {
		if offset < 0 || size < 0 || offset > len(data) || size > len(data)-offset {
			c.FailArgument(2, "data string too short")
		}
		offset += size
		return data[offset-size : offset]
	}
	for layout.more() {
		field := layout.next(offset)
		take(field.padding)
		raw := take(field.size)
		if c.L.GetTop()+2 > call.MaxValues {
			c.Fail("stack overflow (too many results)")
		}
		switch kind := field.kind(); {
		case kind == numberField:
			c.L.Push(lua.LNumber(field.decode(raw, layout.bigEndian)))
		case field.option == 's':
			text, _, found := strings.Cut(data[offset:], "\x00")
			c.Spend(len(text)/call.BytesPerStep, 0)
			if !found {
				c.Fail("unfinished string in data")
			}
			offset += len(text) + 1
			c.L.Push(lua.LString(text))
		case kind == textField && field.size == 0:
			size, ok := c.AsNumber(c.L.Get(-1))
			if !ok || c.L.GetTop() == arguments {
				c.Fail("format 'c0' needs a previous size")
			}
			c.L.Replace(-1, lua.LString(take(int(numeral.Int64(size)))))
		case kind == textField:
			c.L.Push(lua.LString(raw))
		case kind == controlField:
			layout.control(field.option)
		}
	}
	c.L.Push(lua.LNumber(offset + 1))
	return c.L.GetTop() - arguments
}

func structSize(c call.Call) int {
	layout, size := newLayout(c), 0
	for layout.more() {
		field := layout.next(size)
		switch option := field.option; {
		case option == 's':
			c.FailArgument(1, "option 's' has no fixed size")
		case option == 'c' && field.size == 0:
			c.FailArgument(1, "option 'c0' has no fixed size")
		case !isDigit(option) && (option|0x20 < 'a' || option|0x20 > 'z'):
			layout.control(option) // Redis overlooks unknown letters and digits here
		}
		size += field.padding + field.size
	}
	return c.Return(lua.LNumber(size))
}

func (f field) encode(n float64, raw []byte, bigEndian bool) []byte {
	bits := numeral.Uint64(n)
	switch f.option {
	case 'f':
		bits = uint64(numeral.Bits32(n))
	case 'd':
		bits = numeral.Bits(n)
	}
	for i := range raw {
		raw[i] = byte(bits >> (8 * i))
	}
	if bigEndian {
		slices.Reverse(raw)
	}
	return raw
}

func (f field) decode(raw string, bigEndian bool) float64 {
	var bits uint64
	for i := range len(raw) {
		place := i
		if bigEndian {
			place = len(raw) - 1 - i
		}
		bits |= uint64(raw[i]) << (8 * place)
	}
	switch f.option {
	case 'f':
		return float64(math.Float32frombits(uint32(bits)))
	case 'd':
		return math.Float64frombits(bits)
	case 'b', 'h', 'i', 'l':
		unused := max(64-8*len(raw), 0)
		return float64(int64(bits<<unused) >> unused)
	}
	return float64(bits)
}
