package lua

import (
	"errors"
	"iter"
	"math"
	"slices"
)

// A Meter is charged for work and memory. Spend does not return if the budget is gone.
type Meter interface{ Spend(steps, bytes int) }

// Unmetered is the Meter for what is built outside any run.
type Unmetered struct{}

// Spend implements Meter.
func (Unmetered) Spend(int, int) {}

// The memory that is charged, which is about what Go takes.
const (
	tableBytes = 80
	slotBytes  = 48  // of the array, with its room to grow and a boxed value
	entryBytes = 96  // likewise, and a boxed key
	indexBytes = 256 // for having one at all
	placeBytes = 64  // in the index
)

const (
	findSteps    = 2
	addSteps     = 6
	indexSteps   = 16
	bytesPerStep = 64 // of a string that is hashed or compared
)

// The errors have Lua's texts.
var (
	ErrReadOnly   = errors.New("Attempt to modify a readonly table")
	ErrNilKey     = errors.New("table index is nil")
	ErrNaNKey     = errors.New("table index is NaN")
	ErrUnknownKey = errors.New("invalid key to 'next'")
)

// A Table is Lua's, without metamethods. Its array grows by one slot at a time and
// never shrinks. Traversal takes the array, then the other keys in the order of
// their first insertion. The zero value is empty.
type Table struct {
	Metatable *Table // may be nil

	array      []Value
	entries    entries // never has a value for a key of the array, or for the next
	hasNumbers bool    // some entry's key may be one
	readOnly   bool
}

// NewTable returns a table with room for so many slots.
func NewTable(m Meter, slots int) *Table {
	m.Spend(4, tableBytes)
	return &Table{array: make([]Value, 0, slots)}
}

// Type implements Value.
func (*Table) Type() Type { return TypeTable }

// slot returns the place in the array that a key has, if it is among the first n.
func slot(key Value, n int) (i int, ok bool) {
	if f, isNumber := key.(Number); isNumber && f >= 1 && f <= Number(n) {
		return int(f) - 1, Number(int(f)) == f
	}
	return 0, false
}

// Get returns t[key].
func (t *Table) Get(m Meter, key Value) Value {
	if i, ok := slot(key, len(t.array)); ok {
		return t.array[i]
	}
	return t.entries.get(m, key)
}

// At is Get for a whole number.
func (t *Table) At(m Meter, i int) Value {
	switch {
	case 1 <= i && i <= len(t.array):
		return t.array[i-1]
	case t.hasNumbers:
		return t.entries.get(m, Number(i))
	default:
		return Nil
	}
}

// Field is Get, free of charge, for a name that no script has chosen.
func (t *Table) Field(name string) Value {
	if place, found := t.entries.findName(String(name)); found {
		return t.entries.list[place].value
	}
	return Nil
}

// Define sets a field of a library, free of charge, even if that is sealed.
func (t *Table) Define(name string, value Value) { t.entries.set(Unmetered{}, String(name), value) }

// Set does t[key] = value.
func (t *Table) Set(m Meter, key, value Value) error {
	f, isNumber := key.(Number)
	switch i, ok := slot(key, len(t.array)+1); {
	case t.readOnly:
		return ErrReadOnly
	case ok && i < len(t.array):
		t.array[i] = value
	case ok && !IsNil(value):
		t.Append(m, value)
	case IsNil(key):
		return ErrNilKey
	case math.IsNaN(float64(f)):
		return ErrNaNKey
	default:
		t.hasNumbers = t.hasNumbers || isNumber
		t.entries.set(m, key, value)
	}
	return nil
}

// Append adds a slot to the array, even for nil, as a constructor does.
// The keys that follow it then move there too.
func (t *Table) Append(m Meter, value Value) {
	for {
		m.Spend(4, slotBytes)
		if t.array = append(t.array, value); !t.hasNumbers {
			return
		}
		if value = t.entries.take(m, Number(len(t.array)+1)); IsNil(value) {
			return
		}
	}
}

// SetItems gives a new table the keys from 1 on, as a constructor does.
func (t *Table) SetItems(m Meter, items []Value) {
	t.array = slices.Grow(t.array, len(items))
	for i, item := range items {
		if i < len(t.array) {
			t.array[i] = item
		} else {
			t.Append(m, item)
		}
	}
}

// Reset makes a table new, but for a little room.
func (t *Table) Reset() {
	const keptSlots = 64
	array := t.array
	if *t = (Table{}); cap(array) <= keptSlots {
		clear(array)
		t.array = array[:0]
	}
}

// Seal makes a table read-only for good, with every table that it leads to.
func (t *Table) Seal() {
	if t == nil || t.readOnly {
		return
	}
	t.readOnly = true
	t.Metatable.Seal()
	for _, value := range t.All(Unmetered{}) {
		inner, _ := value.(*Table)
		inner.Seal()
	}
}

// IsReadOnly reports whether a table is sealed.
func (t *Table) IsReadOnly() bool { return t.readOnly }

// Len returns #t, in logarithmic time. Like Lua, it finds a border by bisection.
func (t *Table) Len() int {
	filled, empty := 0, len(t.array)
	if empty == 0 || !IsNil(t.array[empty-1]) {
		return empty
	}
	for empty-filled > 1 {
		if mid := (filled + empty) / 2; IsNil(t.array[mid-1]) {
			empty = mid
		} else {
			filled = mid
		}
	}
	return filled
}

// Next returns the entry after a key, or the first after nil. After the last, its key is nil.
func (t *Table) Next(m Meter, key Value) (next, value Value, err error) {
	place := 0
	if i, ok := slot(key, len(t.array)); ok {
		place = i + 1
	} else if !IsNil(key) {
		if i, ok = t.entries.find(m, key); !ok {
			return Nil, Nil, ErrUnknownKey
		}
		place = len(t.array) + i + 1
	}
	next, value, _ = t.from(m, place)
	return next, value, nil
}

// All yields the entries in the order of Next.
func (t *Table) All(m Meter) iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		key, value, place := t.from(m, 0)
		for !IsNil(key) && yield(key, value) {
			key, value, place = t.from(m, place+1)
		}
	}
}

// from returns the first entry at or after a place. The entries' places follow the slots'.
func (t *Table) from(m Meter, place int) (key, value Value, at int) {
	key, value = Nil, Nil
	for at = place; at < len(t.array)+len(t.entries.list); at++ {
		if at >= len(t.array) {
			if e := t.entries.list[at-len(t.array)]; !IsNil(e.value) {
				key, value = e.key, e.value
				break
			}
		} else if !IsNil(t.array[at]) {
			key, value = Number(at+1), t.array[at]
			break
		}
	}
	m.Spend(2+(at-place)/4, 0)
	return key, value, at
}
