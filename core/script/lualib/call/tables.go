package call

import (
	"iter"
	"math"
	"reflect"

	lua "github.com/yuin/gopher-lua"
)

// What the parts of a table take, with the room that they grow into.
const (
	tableBytes = 96
	slotBytes  = 40  // of the array, with a boxed number or string
	mapsBytes  = 640 // the smallest Go maps behind the other keys
	keyBytes   = 160 // in those maps

	slotsPerStep = 8 // when skipping or moving them
)

// A gopher-lua table has an array with a slot for every index up to the highest
// ever set, and a list of every other key ever set. It walks over the dead ones
// of both, and does not export their lengths.
var arrayField, keysField = tableField("array"), tableField("keys")

func tableField(name string) int {
	field, _ := reflect.TypeFor[lua.LTable]().FieldByName(name)
	return field.Index[0]
}

func slots(t *lua.LTable) int { return reflect.ValueOf(t).Elem().Field(arrayField).Len() }
func keys(t *lua.LTable) int  { return reflect.ValueOf(t).Elem().Field(keysField).Len() }

// NewArray makes a table that is to hold a sequence.
func (c Call) NewArray() *lua.LTable {
	const room = 4 // with none, gopher-lua makes room for 32
	c.Spend(5, tableBytes+room*slotBytes)
	return c.L.CreateTable(room, 0)
}

// NewMap makes a table that is to hold other keys.
func (c Call) NewMap() *lua.LTable {
	c.Spend(10, tableBytes+mapsBytes)
	return c.L.CreateTable(0, 1)
}

// Length is #t.
func (c Call) Length(t *lua.LTable) int {
	n := t.Len()
	c.Spend((slots(t)-n)/slotsPerStep, 0)
	return n
}

// At is t[i] without metamethods.
func At(t *lua.LTable, i int) lua.LValue {
	if isSlot(i) {
		return t.RawGetInt(i)
	}
	return t.RawGetH(lua.LNumber(i))
}

func isSlot(i int) bool { return 1 <= i && i < lua.MaxArrayIndex }

// SetAt is t[i] = v without metamethods.
func (c Call) SetAt(t *lua.LTable, i int, v lua.LValue) {
	if !isSlot(i) {
		c.setKey(t, lua.LNumber(i), v)
		return
	}
	added := max(i-slots(t), 0)
	if added > 0 && v == lua.LNil {
		c.Spend(1, 0)
		return
	}
	c.Spend(1+added, added*slotBytes)
	t.RawSetInt(i, v)
}

// Set is t[key] = v without metamethods.
func (c Call) Set(t *lua.LTable, key, v lua.LValue) {
	switch key := key.(type) {
	case *lua.LNilType:
		c.Raise("table index is nil")
	case lua.LString:
		c.Spend(len(key)/BytesPerStep, 0)
	case lua.LNumber:
		f := float64(key)
		if math.IsNaN(f) {
			c.Raise("table index is NaN")
		}
		if 1 <= f && f <= math.MaxInt32 && f == math.Trunc(f) {
			c.SetAt(t, int(f), v)
			return
		}
	}
	c.setKey(t, key, v)
}

func (c Call) setKey(t *lua.LTable, key, v lua.LValue) {
	c.Spend(4, 0)
	if t.RawGetH(key) == lua.LNil {
		if v == lua.LNil {
			return
		}
		c.Spend(8, keyBytes)
	}
	t.RawSetH(key, v)
}

// Remove takes t[i] out of the sequence and closes the gap.
func (c Call) Remove(t *lua.LTable, i int) lua.LValue {
	c.Spend((slots(t)-i)/slotsPerStep, 0)
	return t.Remove(i)
}

// Pairs visits t in the order of next: the array, then the other keys in the
// order in which they were first set.
func (c Call) Pairs(t *lua.LTable) iter.Seq2[lua.LValue, lua.LValue] {
	return func(yield func(key, v lua.LValue) bool) {
		c.Spend(slots(t)/slotsPerStep+keys(t), 0)
		for key, v := t.Next(lua.LNil); key != lua.LNil; key, v = t.Next(key) {
			text, _ := key.(lua.LString)
			c.Spend(2+len(text)/BytesPerStep, 0)
			if !yield(key, v) {
				return
			}
		}
	}
}
