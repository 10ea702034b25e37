package cjson

import (
	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
	"holdfast/core/script/lualib/numeral"
)

type decoder struct {
	*Codec
	call   interp.Call
	input  string
	offset int
}

func (j *Codec) decode(c interp.Call) {
	checkOneArgument(c)
	input := c.Text(1)
	if len(input) >= 2 && (input[0] == 0 || input[1] == 0) {
		c.Fail("JSON parser does not support UTF-16 or UTF-32")
	}
	c.Spend(len(input)/8, 0)
	d := decoder{Codec: j, call: c, input: numeral.BeforeNUL(input)}
	v := d.value(d.next(), 0)
	d.expect(d.next(), endOfInput, "the end")
	c.Return(v)
}

func (d *decoder) expect(t token, wanted kind, description string) {
	if t.kind != wanted {
		d.unexpected(t, description)
	}
}

func (d *decoder) unexpected(t token, description string) {
	d.call.Fail("Expected %s but found %s at character %d", description, t.kind, t.offset+1)
}

// value reads the value that starts with t.
func (d *decoder) value(t token, depth int) lua.Value {
	if t.value != nil {
		return t.value
	}
	if t.kind != objectBegin && t.kind != arrayBegin {
		d.unexpected(t, "value")
	}
	if depth++; depth > min(d.decodeDepth, maxDepth) {
		d.call.Fail("Found too many nested data structures (%d) at character %d", depth, d.offset)
	}
	d.call.Descend(depth)
	if t.kind == objectBegin {
		return d.object(depth)
	}
	return d.array(depth)
}

func (d *decoder) array(depth int) lua.Value {
	array, t := d.call.NewTable(), d.next()
	if t.kind == arrayEnd {
		return array
	}
	for {
		array.Append(d.call.Machine, d.value(t, depth))
		if t = d.next(); t.kind == arrayEnd {
			return array
		}
		d.expect(t, comma, "comma or array end")
		t = d.next()
	}
}

func (d *decoder) object(depth int) lua.Value {
	object, t := d.call.NewTable(), d.next()
	if t.kind == objectEnd {
		return object
	}
	for {
		d.expect(t, text, "object key string")
		d.expect(d.next(), colon, "colon")
		d.call.RawSet(object, t.value, d.value(d.next(), depth))
		if t = d.next(); t.kind == objectEnd {
			return object
		}
		d.expect(t, comma, "comma or object end")
		t = d.next()
	}
}
