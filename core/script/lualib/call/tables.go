package call

import (
	"iter"

	lua "github.com/yuin/gopher-lua"

	"holdfast/core/script/tables"
)

// NewTable makes an empty table.
func (c Call) NewTable() *lua.LTable { return tables.New(c.Meter, 0) }

// At is t[i] without metamethods.
func (c Call) At(t *lua.LTable, i int) lua.LValue { return tables.At(c.Meter, t, i) }

// Set is t[key] = v without metamethods.
func (c Call) Set(t *lua.LTable, key, v lua.LValue) {
	c.Spend(1, 0)
	if err := tables.Set(c.Meter, t, key, v); err != nil {
		c.Fail("%s", err)
	}
}

// SetAt is Set for a whole number.
func (c Call) SetAt(t *lua.LTable, i int, v lua.LValue) { c.Set(t, lua.LNumber(i), v) }

// Pairs visits t in the order of next.
func (c Call) Pairs(t *lua.LTable) iter.Seq2[lua.LValue, lua.LValue] { return tables.All(c.Meter, t) }

// MetaField returns a field of v's metatable, or LNil.
func (c Call) MetaField(v lua.LValue, name string) lua.LValue {
	t, ok := v.(*lua.LTable)
	if !ok {
		return c.L.GetMetaField(v, name)
	}
	if metatable := tables.Metatable(t); metatable != nil {
		return metatable.RawGetString(name)
	}
	return lua.LNil
}
