package lualib

import (
	"math"
	"slices"
	"strings"

	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
	"holdfast/core/script/lualib/numeral"
)

var structExports = []interp.Export{
	{Name: "pack", Func: structPack},
	{Name: "size", Func: structSize},
	{Name: "unpack", Func: structUnpack},
}

func structPack(c interp.Call) {
	layout, out := newLayout(c), c.NewBuffer()
	c.Args = append(c.Args, lua.Nil) // a missing value is reported as nil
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
	c.Return(out.Value())
}

func structUnpack(c interp.Call) {
	layout, data, start := newLayout(c), c.Text(2), c.LongOr(3, 1)
	if start == 0 {
		c.FailArgument(3, "offset must be 1 or greater")
	}
	offset, results := start-1, make([]lua.Value, 0, 8)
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
		if len(c.Args)+len(results)+2 > interp.MaxValues {
			c.Fail("stack overflow (too many results)")
		}
		switch kind := field.kind(); {
		case kind == numberField:
			results = append(results, lua.Number(field.decode(raw, layout.bigEndian)))
		case field.option == 's':
			text, _, found := strings.Cut(data[offset:], "\x00")
			c.Spend(len(text)/interp.BytesPerStep, 0)
			if !found {
				c.Fail("unfinished string in data")
			}
			offset += len(text) + 1
			results = append(results, lua.String(text))
		case kind == textField && field.size == 0:
			size, ok := 0.0, len(results) > 0
			if ok {
				size, ok = c.ToNumber(results[len(results)-1])
			}
			if !ok {
				c.Fail("format 'c0' needs a previous size")
			}
			results[len(results)-1] = lua.String(take(int(numeral.Int64(size))))
		case kind == textField:
			results = append(results, lua.String(raw))
		case kind == controlField:
			layout.control(field.option)
		}
	}
	c.Return(append(results, lua.Number(offset+1))...)
}

func structSize(c interp.Call) {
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
	c.Return(lua.Number(size))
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
