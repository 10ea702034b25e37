// Package sequences keeps named sources of IDs that never repeat or wrap.
// A copy of a [Table] is a snapshot, under the rules of package tree.
package sequences

import (
	"iter"
	"math"
	"strings"

	"holdfast/core/record"
	"holdfast/core/tree"
	"holdfast/core/wire"
)

// counterBits lie below the Unix milliseconds in a timed ID. They allow a
// million IDs a millisecond, and leave room for the years up to 2248.
const counterBits = 20

// sequenceBytes is accounted beyond the name.
const sequenceBytes = 88

// Settings say which IDs a sequence gives.
type Settings struct {
	Start, Step, Max int64 // Step > 0 and Start <= Max
	Timed            bool  // it skips ahead to keep up with wall time
}

// Defaults are the settings of a sequence that nobody created.
var Defaults = Settings{Start: 1, Step: 1, Max: math.MaxInt64}

// A Sequence is its settings and how far it has come.
type Sequence struct {
	Settings
	Used bool
	Last int64 // the highest ID reserved, if Used
}

// Reserve takes count IDs, at least one, and returns the first. If they do not
// all fit, it takes none.
func (s *Sequence) Reserve(count, wallMs int64) (first int64, ok bool) {
	first = s.Start
	if s.Used {
		if s.stepsAbove(s.Last) == 0 {
			return 0, false
		}
		first = s.Last + s.Step
	}
	if s.Timed {
		if wallMs > s.Max>>counterBits {
			return 0, false
		}
		first = max(first, max(wallMs, 0)<<counterBits)
	}
	if s.stepsAbove(first) < uint64(count-1) {
		return 0, false
	}
	// The product may wrap if first is negative; the sum is right all the same.
	s.Used, s.Last = true, first+(count-1)*s.Step
	return first, true
}

// stepsAbove counts the IDs after id. The distance to Max can need all 64 bits.
func (s *Sequence) stepsAbove(id int64) uint64 { return uint64(s.Max-id) / uint64(s.Step) }

type named struct {
	name string
	Sequence
}

func (n named) Name() string { return n.name }

// A Table holds the sequences of all databases. The zero value is empty.
type Table struct {
	dbs     [wire.Databases]tree.Sorted[named]
	skipped int64 // steps, by every restore and recovery so far
	bytes   int64
}

// Bytes returns the accounted size.
func (t *Table) Bytes() int64 { return t.bytes }

// Find returns a sequence.
func (t *Table) Find(db int, name string) (s Sequence, found bool) {
	n, _, found := t.dbs[db].Find(tree.Hash(name), name)
	return n.Sequence, found
}

// Names yields the names in a database.
func (t *Table) Names(db int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for n := range t.dbs[db].All() {
			if !yield(n.name) {
				return
			}
		}
	}
}

// Put adds or replaces a sequence. The name may be borrowed.
func (t *Table) Put(epoch tree.Epoch, db int, name string, s Sequence) (replaced bool) {
	all, prefix := &t.dbs[db], tree.Hash(name)
	_, rank, replaced := all.Find(prefix, name)
	if replaced {
		all.Edit(epoch, rank).Sequence = s
	} else {
		all.Insert(epoch, rank, prefix, named{strings.Clone(name), s})
		t.bytes += sequenceBytes + int64(len(name))
	}
	return replaced
}

// Remove deletes a sequence.
func (t *Table) Remove(epoch tree.Epoch, db int, name string) (found bool) {
	if _, found = t.dbs[db].Remove(epoch, tree.Hash(name), name); found {
		t.bytes -= sequenceBytes + int64(len(name))
	}
	return found
}

// Encode writes the steps skipped, and the sequences of each database.
func (t *Table) Encode(out *record.Writer) {
	out.Int(t.skipped)
	for db := range t.dbs {
		out.Count(t.dbs[db].Len())
		for n := range t.dbs[db].All() {
			out.String(n.name)
			out.Int(n.Start)
			out.Int(n.Step)
			out.Int(n.Max)
			out.Bool(n.Timed)
			out.Bool(n.Used)
			out.Int(n.Last)
		}
	}
}

// Decode adds the sequences that Encode wrote.
func (t *Table) Decode(epoch tree.Epoch, in *record.Reader) {
	t.skipped = in.Int()
	in.Require(t.skipped >= 0)
	for db := range t.dbs {
		in.Each(func() {
			name, s := in.Text(), Sequence{Settings{in.Int(), in.Int(), in.Int(), in.Bool()}, in.Bool(), in.Int()}
			if in.Require(s.Step > 0 && s.Start <= s.Max && (!s.Used || s.Start <= s.Last && s.Last <= s.Max)) {
				in.Require(!t.Put(epoch, db, name, s))
			}
		})
	}
}
