package store

import (
	"errors"
	"math"

	"holdfast/core/record"
)

// ErrOutOfMemory has the text of its reply.
var ErrOutOfMemory = errors.New("OOM command not allowed when used memory > 'maxmemory'.")

// A Capacity is what a node has room for, or the least of several nodes'. A
// zero figure sets no limit.
type Capacity struct {
	DataBytes int64 // for maxmemory
	NodeBytes int64 // all of the node's memory
}

// Least returns what both have room for.
func (c Capacity) Least(other Capacity) Capacity {
	least := func(a, b int64) int64 {
		if a == 0 || b == 0 {
			return max(a, b)
		}
		return min(a, b)
	}
	return Capacity{least(c.DataBytes, other.DataBytes), least(c.NodeBytes, other.NodeBytes)}
}

// LargestBytes bounds one string and one reply. A node holds several copies of
// either while it is under way.
func (c Capacity) LargestBytes() int {
	const most = 1 << 30
	if c.NodeBytes == 0 {
		return most
	}
	return int(min(c.NodeBytes/8, most))
}

// minReserveBytes keeps the reserve useful under a very low maxmemory.
const minReserveBytes = 8 << 20

// A budget says how large the contents may grow. Past maxmemory lies a reserve,
// for finishing what has begun and for the bookkeeping of those who take data
// out. Nothing grows past its end, the ceiling.
type budget struct {
	capacity     Capacity // of the voters
	chosen       bool     // chosenBytes takes the place of capacity.DataBytes
	chosenBytes  int64
	ceilingBytes int64 // 0 if there is no maxmemory
}

func (b *budget) maxBytes() int64 {
	if b.chosen {
		return b.chosenBytes
	}
	return b.capacity.DataBytes
}

// rebudget puts the reserve above the contents, should those be past a new maxmemory already.
func (s *Store) rebudget(b budget) {
	switch limit := b.maxBytes(); limit {
	case s.budget.maxBytes():
	case 0:
		b.ceilingBytes = 0
	default:
		b.ceilingBytes = saturatingAdd(max(limit, s.MemoryBytes()), max(limit/4, minReserveBytes))
	}
	s.budget = b
}

// Capacity returns what SetCapacity was last given.
func (s *Store) Capacity() Capacity { return s.budget.capacity }

// SetCapacity records what the voters have room for.
func (s *Store) SetCapacity(c Capacity) {
	b := s.budget
	b.capacity = c
	s.rebudget(b)
}

// ChooseMaxMemory sets maxmemory whatever the capacity, or if not chosen, lets it follow that again.
func (tx *Tx) ChooseMaxMemory(bytes int64, chosen bool) {
	b := tx.store.budget
	b.chosen, b.chosenBytes = chosen, bytes
	tx.store.rebudget(b)
}

// MaxMemoryBytes returns maxmemory, or 0 if there is none.
func (s *Store) MaxMemoryBytes() int64 { return s.budget.maxBytes() }

// MaxMemoryBytes is that of the store.
func (v *View) MaxMemoryBytes() int64 { return v.store.MaxMemoryBytes() }

// Capacity is that of the store.
func (v *View) Capacity() Capacity { return v.store.Capacity() }

// LargestBytes is that of the Capacity.
func (v *View) LargestBytes() int { return v.Capacity().LargestBytes() }

// Full reports whether the contents are past maxmemory.
func (s *Store) Full() bool {
	limit := s.budget.maxBytes()
	return limit != 0 && s.MemoryBytes() > limit
}

// SpareBytes returns how far the contents are below the ceiling; negative if above.
func (s *Store) SpareBytes() int64 {
	if s.budget.ceilingBytes == 0 {
		return math.MaxInt64
	}
	return s.budget.ceilingBytes - s.MemoryBytes()
}

// Afford returns ErrOutOfMemory if so many more bytes would pass the ceiling. A
// command asks if it can add much more than its arguments hold.
func (tx *Tx) Afford(bytes int64) error {
	if bytes > 0 && bytes > tx.store.SpareBytes() {
		return ErrOutOfMemory
	}
	return nil
}

// AffordValue is Afford for a value of that size in place of any that a key has.
func (tx *Tx) AffordValue(db int, name string, bytes int64) error {
	if old, found := tx.lookupIn(db, name); found {
		bytes -= old.bytes()
	}
	return tx.Afford(bytes)
}

func (b *budget) encode(out *record.Writer) {
	chosenBytes := int64(-1)
	if b.chosen {
		chosenBytes = b.chosenBytes
	}
	for _, figure := range [...]int64{b.capacity.DataBytes, b.capacity.NodeBytes, chosenBytes, b.ceilingBytes} {
		out.Int(figure)
	}
}

func (b *budget) decode(in *record.Reader) {
	b.capacity = Capacity{DataBytes: in.Int(), NodeBytes: in.Int()}
	b.chosenBytes, b.ceilingBytes = in.Int(), in.Int()
	b.chosen = b.chosenBytes >= 0
	in.Require(min(b.capacity.DataBytes, b.capacity.NodeBytes, b.ceilingBytes) >= 0)
}
