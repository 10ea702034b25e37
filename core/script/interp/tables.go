package interp

import (
	"iter"

	"holdfast/core/script/lua"
)

// NewTable makes an empty table.
func (m *Machine) NewTable() *lua.Table { return lua.NewTable(m, 0) }

// RawSet does t[key] = value, without metamethods.
func (m *Machine) RawSet(t *lua.Table, key, value Value) {
	if err := t.Set(m, key, value); err != nil {
		m.Fail("%s", err)
	}
}

// At is t[i], without metamethods.
func (m *Machine) At(t *lua.Table, i int) Value { return t.At(m, i) }

// SetAt is RawSet for a whole number.
func (m *Machine) SetAt(t *lua.Table, i int, value Value) {
	m.step(2)
	m.RawSet(t, Number(float64(i)), value)
}

// Pairs visits a table in the order of next.
func (m *Machine) Pairs(t *lua.Table) iter.Seq2[Value, Value] { return t.All(m) }
