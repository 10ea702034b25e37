package tables

import lua "github.com/yuin/gopher-lua"

// A seal takes the place of a read-only table's metatable, and holds that.
type seal struct{ lua.LValue }

// Seal makes a table read-only for good, with every table that it leads to.
func Seal(t *lua.LTable) {
	if IsReadOnly(t) {
		return
	}
	metatable := t.Metatable
	t.Metatable = seal{metatable}
	follow := func(_, value lua.LValue) {
		if inner, ok := value.(*lua.LTable); ok {
			Seal(inner)
		}
	}
	follow(nil, metatable)
	t.ForEach(follow)
}

// IsReadOnly reports whether a table is sealed.
func IsReadOnly(t *lua.LTable) bool {
	_, sealed := t.Metatable.(seal)
	return sealed
}

// Metatable returns a table's metatable, or nil.
func Metatable(t *lua.LTable) *lua.LTable {
	value := t.Metatable
	if s, sealed := value.(seal); sealed {
		value = s.LValue
	}
	metatable, _ := value.(*lua.LTable)
	return metatable
}
