// Package tables reads and writes Lua tables at a cost that can be charged.
//
// gopher-lua's own methods cannot: t[50000000] = 1 fills an array up to there,
// and Len and Next step over any number of removed entries unseen. Here the
// array part grows by one slot at a time and never shrinks, and other numbers
// are hashed. Traversal takes the array part, then the other keys in the order
// of their first insertion.
//
// A table may be filled through its own methods while it is new, with strings or
// with 1, 2, 3 and so on as keys. Of one that a script has had, only RawGetString is right.
package tables

import (
	"errors"
	"iter"
	"math"
	"slices"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// A Meter is charged for work and memory. Spend does not return if the budget is gone.
type Meter interface{ Spend(steps, bytes int) }

// The memory that is charged, which is about what Go takes.
const (
	TableBytes = 96
	SlotBytes  = 48  // of the array part, with its room to grow and a boxed value
	EntryBytes = 192 // of the hash part
	hashBytes  = 640 // for having a hash part at all
)

const (
	hashSteps    = 2
	insertSteps  = 24
	bytesPerStep = 64 // of a string that is hashed
)

// The errors have Lua's texts.
var (
	ErrReadOnly   = errors.New("Attempt to modify a readonly table")
	ErrNilKey     = errors.New("table index is nil")
	ErrNaNKey     = errors.New("table index is NaN")
	ErrUnknownKey = errors.New("invalid key to 'next'")
)

// parts is the layout of lua.LTable, which a test checks.
type parts struct {
	Metatable lua.LValue
	array     []lua.LValue
	dict      map[lua.LValue]lua.LValue
	strdict   map[string]lua.LValue
	keys      []lua.LValue       // of dict and strdict, removed ones too
	k2i       map[lua.LValue]int // their places in keys
}

func partsOf(t *lua.LTable) *parts { return (*parts)(unsafe.Pointer(t)) }

// New returns a table with room for so many slots.
func New(m Meter, slots int) *lua.LTable {
	m.Spend(4, TableBytes)
	t := &lua.LTable{Metatable: lua.LNil}
	partsOf(t).array = make([]lua.LValue, 0, slots)
	return t
}

// slot returns the place in the array part that a key has, if it is among the first n.
func slot(key lua.LValue, n int) (i int, ok bool) {
	if f, isNumber := key.(lua.LNumber); isNumber && f >= 1 && f <= lua.LNumber(n) {
		return int(f) - 1, lua.LNumber(int(f)) == f
	}
	return 0, false
}

// Get returns t[key], without metamethods.
func Get(m Meter, t *lua.LTable, key lua.LValue) lua.LValue {
	p := partsOf(t)
	if i, ok := slot(key, len(p.array)); ok {
		return p.array[i]
	}
	return p.hashed(m, key)
}

// At is Get for a whole number.
func At(m Meter, t *lua.LTable, i int) lua.LValue {
	p := partsOf(t)
	if 1 <= i && i <= len(p.array) {
		return p.array[i-1]
	}
	return p.hashed(m, lua.LNumber(i))
}

func (p *parts) hashed(m Meter, key lua.LValue) lua.LValue {
	var value lua.LValue
	if name, ok := key.(lua.LString); ok {
		m.Spend(hashSteps+len(name)/bytesPerStep, 0)
		value = p.strdict[string(name)]
	} else if p.dict != nil {
		m.Spend(2*hashSteps, 0)
		value = p.dict[key]
	}
	if value == nil {
		return lua.LNil
	}
	return value
}

// Set does t[key] = value, without metamethods.
func Set(m Meter, t *lua.LTable, key, value lua.LValue) error {
	p := partsOf(t)
	if IsReadOnly(t) {
		return ErrReadOnly
	}
	switch i, ok := slot(key, len(p.array)+1); {
	case ok && i < len(p.array):
		p.array[i] = value
	case ok && value != lua.LNil:
		Append(m, t, value)
	case key == lua.LNil:
		return ErrNilKey
	default:
		if f, isNumber := key.(lua.LNumber); isNumber && math.IsNaN(float64(f)) {
			return ErrNaNKey
		}
		p.setHashed(m, key, value)
	}
	return nil
}

// Append adds a slot to the array part, even for nil, as a constructor does.
// The keys that follow it then move there too.
func Append(m Meter, t *lua.LTable, value lua.LValue) {
	for p := partsOf(t); value != nil; {
		m.Spend(4, SlotBytes)
		p.array = append(p.array, value)
		if len(p.dict) == 0 {
			return
		}
		m.Spend(4*hashSteps, 0)
		delete(p.dict, lua.LNumber(len(p.array)))
		value = p.dict[lua.LNumber(len(p.array)+1)]
	}
}

// SetItems gives a new table the keys from 1 on, as a constructor does.
func SetItems(m Meter, t *lua.LTable, items []lua.LValue) {
	p := partsOf(t)
	p.array = slices.Grow(p.array, len(items))
	for i, item := range items {
		if i < len(p.array) {
			p.array[i] = item
		} else {
			Append(m, t, item)
		}
	}
}

// Reset makes a table new, but for a little room.
func Reset(t *lua.LTable) {
	const keptSlots = 64
	p := partsOf(t)
	array := p.array
	if *p = (parts{Metatable: lua.LNil}); cap(array) <= keptSlots {
		clear(array)
		p.array = array[:0]
	}
}

func (p *parts) setHashed(m Meter, key, value lua.LValue) {
	name, isString := key.(lua.LString)
	m.Spend(4*hashSteps+2*len(name)/bytesPerStep, 0)
	if value == lua.LNil {
		if isString {
			delete(p.strdict, string(name))
		} else {
			delete(p.dict, key)
		}
		return
	}
	if p.k2i == nil {
		m.Spend(insertSteps, hashBytes)
		p.k2i = map[lua.LValue]int{}
	}
	if _, known := p.k2i[key]; !known {
		// Growing a map hashes its keys again.
		m.Spend(insertSteps+4*len(name)/bytesPerStep, EntryBytes)
		p.k2i[key], p.keys = len(p.keys), append(p.keys, key)
	}
	if isString {
		p.strdict = put(p.strdict, string(name), value)
	} else {
		p.dict = put(p.dict, key, value)
	}
}

func put[K comparable](in map[K]lua.LValue, key K, value lua.LValue) map[K]lua.LValue {
	if in == nil {
		in = map[K]lua.LValue{}
	}
	in[key] = value
	return in
}

// Len returns #t, in logarithmic time. Like Lua, it finds a border by bisection.
func Len(t *lua.LTable) int {
	array := partsOf(t).array
	filled, empty := 0, len(array)
	if empty == 0 || array[empty-1] != lua.LNil {
		return empty
	}
	for empty-filled > 1 {
		if mid := (filled + empty) / 2; array[mid-1] == lua.LNil {
			empty = mid
		} else {
			filled = mid
		}
	}
	return filled
}

// Next returns the entry after a key, or the first after nil. After the last, its key is nil.
func Next(m Meter, t *lua.LTable, key lua.LValue) (next, value lua.LValue, err error) {
	p, place := partsOf(t), 0
	if i, ok := slot(key, len(p.array)); ok {
		place = i + 1
	} else if key != lua.LNil {
		name, _ := key.(lua.LString)
		m.Spend(2*hashSteps+len(name)/bytesPerStep, 0)
		if i, ok = p.k2i[key]; !ok {
			return lua.LNil, lua.LNil, ErrUnknownKey
		}
		place = len(p.array) + i + 1
	}
	next, value, _ = p.from(m, place)
	return next, value, nil
}

// All yields the entries in the order of Next.
func All(m Meter, t *lua.LTable) iter.Seq2[lua.LValue, lua.LValue] {
	return func(yield func(key, value lua.LValue) bool) {
		p := partsOf(t)
		key, value, place := p.from(m, 0)
		for key != lua.LNil && yield(key, value) {
			key, value, place = p.from(m, place+1)
		}
	}
}

// from returns the first entry at or after a place. The keys' places follow the slots'.
func (p *parts) from(m Meter, place int) (key, value lua.LValue, at int) {
	for i := place; i < len(p.array); i++ {
		if p.array[i] != lua.LNil {
			m.Spend(2+(i-place)/4, 0)
			return lua.LNumber(i + 1), p.array[i], i
		}
	}
	m.Spend(1+max(len(p.array)-place, 0)/4, 0)
	for i := max(place-len(p.array), 0); i < len(p.keys); i++ {
		if value = p.hashed(m, p.keys[i]); value != lua.LNil {
			return p.keys[i], value, len(p.array) + i
		}
	}
	return lua.LNil, lua.LNil, 0
}
