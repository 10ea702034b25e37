package cmsgpack

import (
	"math"

	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
)

// maxDepth bounds the recursion about where Redis runs out of stack.
const maxDepth = interp.MaxValues / 2

type unpacker struct {
	call interp.Call
	rest string
}

// unpack returns the offset of what is left, or -1, and then up to limit values.
// If limit and offset are both 0, it returns all values and nothing else.
func unpack(c interp.Call, limit, offset int) {
	input := c.Text(1)
	switch {
	case offset < 0 || limit < 0:
		// Redis gives the length where it says limit.
		c.Fail("Invalid request to unpack with offset of %d and limit of %d.", offset, len(input))
	case offset > len(input):
		c.Fail("Start offset %d greater than input length %d.", offset, len(input))
	}
	all := limit == 0 && offset == 0
	u := unpacker{c, input[offset:]}
	var values []lua.Value
	for u.rest != "" && (all || len(values) < limit) {
		if len(values)+1 >= interp.MaxValues {
			c.Fail("stack overflow (too many return values at once; use unpack_one or unpack_limit instead.)")
		}
		values = append(values, u.value(0))
	}
	if !all {
		next := len(input) - len(u.rest)
		if u.rest == "" {
			next = -1
		}
		c.Push(lua.Number(next))
	}
	c.Return(values...)
}

func (u *unpacker) take(size int) string {
	if size > len(u.rest) {
		u.call.Fail("Missing bytes in input.")
	}
	taken := u.rest[:size]
	u.rest = u.rest[size:]
	return taken
}

// integer reads 8 bytes as signed even where they are not, as Redis does.
func (u *unpacker) integer(width int) (n int) {
	for _, b := range []byte(u.take(width)) {
		n = n<<8 | int(b)
	}
	return n
}

func (u *unpacker) value(depth int) lua.Value {
	u.call.Spend(3, 0)
	tag := u.integer(1)
	switch {
	case tag < tagFixMap || tag >= tagFixNegative:
		return lua.Number(int8(tag))
	case tag < tagFixArray:
		return u.pairs(tag-tagFixMap, depth+1)
	case tag < tagFixText:
		return u.array(tag-tagFixArray, depth+1)
	case tag < tagNil:
		return lua.String(u.take(tag - tagFixText))
	}
	switch tag {
	case tagNil:
		return lua.Nil
	case tagFalse, tagTrue:
		return lua.Bool(tag == tagTrue)
	case tagFloat32:
		return lua.Number(math.Float32frombits(uint32(u.integer(4))))
	case tagFloat64:
		return lua.Number(math.Float64frombits(uint64(u.integer(8))))
	case tagUint8, tagUint8 + 1, tagUint8 + 2, tagUint8 + 3:
		return lua.Number(u.integer(1 << (tag - tagUint8)))
	case tagInt8, tagInt8 + 1, tagInt8 + 2, tagInt8 + 3:
		width := 1 << (tag - tagInt8)
		unused := 64 - 8*width
		return lua.Number(u.integer(width) << unused >> unused)
	case tagText8, tagText8 + 1, tagText8 + 2:
		return lua.String(u.take(u.integer(1 << (tag - tagText8))))
	case tagArray16, tagArray16 + 1:
		return u.array(u.integer(2<<(tag-tagArray16)), depth+1)
	case tagMap16, tagMap16 + 1:
		return u.pairs(u.integer(2<<(tag-tagMap16)), depth+1)
	}
	u.call.Fail("Bad data format in input.")
	return nil
}

func (u *unpacker) checkDepth(depth int) {
	if depth > maxDepth {
		u.call.Fail("stack overflow (in function mp_decode_to_lua_array)")
	}
	u.call.Descend(depth)
}

// array makes no room in advance, since count is only a claim.
func (u *unpacker) array(count, depth int) lua.Value {
	u.checkDepth(depth)
	t := u.call.NewTable()
	for i := range count {
		u.call.SetAt(t, i+1, u.value(depth))
	}
	return t
}

func (u *unpacker) pairs(count, depth int) lua.Value {
	u.checkDepth(depth)
	t := u.call.NewTable()
	for range count {
		u.call.RawSet(t, u.value(depth), u.value(depth))
	}
	return t
}
