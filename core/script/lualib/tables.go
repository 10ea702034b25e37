package lualib

import (
	lua "github.com/yuin/gopher-lua"

	"holdfast/core/script/lualib/call"
	"holdfast/core/script/tables"
)

var tableExports = []call.Export{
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

func tableConcat(c call.Call) int {
	separator := ""
	if c.Has(2) {
		separator = c.Text(2)
	}
	t := c.Table(1)
	first, last := c.IntOr(3, 1), c.IntOr(4, tables.Len(t))
	out := c.NewBuffer()
	for i := first; i <= last; i++ {
		v := c.At(t, i)
		text, ok := c.AsText(v)
		if !ok {
			c.Fail("invalid value (%s) at index %d in table for 'concat'", v.Type(), i)
		}
		out.Add(text)
		if i < last {
			out.Add(separator)
		}
	}
	return c.Return(out.Value())
}

func tableForeach(c call.Call) int {
	t, visit := c.Table(1), c.Callback(2)
	for key, v := range c.Pairs(t) {
		if result := c.Apply(visit, key, v); result != lua.LNil {
			return c.Return(result)
		}
	}
	return 0
}

func tableForeachi(c call.Call) int {
	t, visit := c.Table(1), c.Callback(2)
	for i := range tables.Len(t) {
		if result := c.Apply(visit, lua.LNumber(i+1), c.At(t, i+1)); result != lua.LNil {
			return c.Return(result)
		}
	}
	return 0
}

func tableGetn(c call.Call) int { return c.Return(lua.LNumber(tables.Len(c.Table(1)))) }

func tableSetn(c call.Call) int {
	c.Table(1)
	c.Fail("'setn' is obsolete")
	return 0
}

func tableMaxn(c call.Call) int {
	var highest lua.LNumber
	for key := range c.Pairs(c.Table(1)) {
		if n, ok := key.(lua.LNumber); ok && n > highest {
			highest = n
		}
	}
	return c.Return(highest)
}

func tableInsert(c call.Call) int {
	t := c.Table(1)
	end := tables.Len(t) + 1
	position := end
	switch c.L.GetTop() {
	case 2:
	case 3:
		position = c.Int(2)
	default:
		c.Fail("wrong number of arguments to 'insert'")
	}
	for i := end; i > position; i-- {
		c.SetAt(t, i, c.At(t, i-1))
	}
	c.SetAt(t, position, c.L.Get(-1))
	return 0
}

func tableRemove(c call.Call) int {
	t := c.Table(1)
	length := tables.Len(t)
	position := c.IntOr(2, length)
	if position < 1 || position > length {
		return 0
	}
	removed := c.At(t, position)
	for i := position; i < length; i++ {
		c.SetAt(t, i, c.At(t, i+1))
	}
	c.SetAt(t, length, lua.LNil)
	return c.Return(removed)
}
