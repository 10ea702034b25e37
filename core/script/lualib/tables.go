package lualib

import (
	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
)

var tableExports = []interp.Export{
	{Name: "concat", Func: tableConcat},
	{Name: "foreach", Func: tableForeach},
	{Name: "foreachi", Func: tableForeachi},
	{Name: "getn", Func: tableGetn},
	{Name: "insert", Func: tableInsert},
	{Name: "maxn", Func: tableMaxn},
	{Name: "remove", Func: tableRemove},
	{Name: "setn", Func: tableSetn},
	{Name: "sort", Func: tableSort},
}

func tableConcat(c interp.Call) {
	separator, t := c.TextOr(2, ""), c.Table(1)
	first, last := c.IntOr(3, 1), c.IntOr(4, t.Len())
	out := c.NewBuffer()
	for i := first; i <= last; i++ {
		v := c.At(t, i)
		text, ok := c.ToText(v)
		if !ok {
			c.Fail("invalid value (%s) at index %d in table for 'concat'", v.Type(), i)
		}
		out.Add(text)
		if i < last {
			out.Add(separator)
		}
	}
	c.Return(out.Value())
}

func tableForeach(c interp.Call) {
	t, visit := c.Table(1), c.Callback(2)
	for key, v := range c.Pairs(t) {
		if result := c.Apply(visit, key, v); result != lua.Nil {
			c.Return(result)
			return
		}
	}
}

func tableForeachi(c interp.Call) {
	t, visit := c.Table(1), c.Callback(2)
	for i := range t.Len() {
		if result := c.Apply(visit, lua.Number(i+1), c.At(t, i+1)); result != lua.Nil {
			c.Return(result)
			return
		}
	}
}

func tableGetn(c interp.Call) { c.Return(lua.Number(c.Table(1).Len())) }

func tableSetn(c interp.Call) {
	c.Table(1)
	c.Fail("'setn' is obsolete")
}

func tableMaxn(c interp.Call) {
	var highest lua.Number
	for key := range c.Pairs(c.Table(1)) {
		if n, ok := key.(lua.Number); ok && n > highest {
			highest = n
		}
	}
	c.Return(highest)
}

func tableInsert(c interp.Call) {
	t := c.Table(1)
	end := t.Len() + 1
	position := end
	switch len(c.Args) {
	case 2:
	case 3:
		position = c.Int(2)
	default:
		c.Fail("wrong number of arguments to 'insert'")
	}
	for i := end; i > position; i-- {
		c.SetAt(t, i, c.At(t, i-1))
	}
	c.SetAt(t, position, c.Arg(len(c.Args)))
}

func tableRemove(c interp.Call) {
	t := c.Table(1)
	length := t.Len()
	position := c.IntOr(2, length)
	if position < 1 || position > length {
		return
	}
	removed := c.At(t, position)
	for i := position; i < length; i++ {
		c.SetAt(t, i, c.At(t, i+1))
	}
	c.SetAt(t, length, lua.Nil)
	c.Return(removed)
}
