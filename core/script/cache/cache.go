// Package cache holds the scripts that the cluster knows, within a bound.
//
// Scripts that were loaded and scripts that were only evaluated have a shelf
// each, so that a client which makes a new script for every call displaces none
// that were loaded. A full shelf drops its oldest. A copy of a [Table] is a
// snapshot, under the rules of package tree.
package cache

import (
	"holdfast/core/record"
	"holdfast/core/script"
	"holdfast/core/tree"
)

// A Shelf says how a script came to be known.
type Shelf int

// The shelves.
const (
	Evaluated Shelf = iota
	Loaded
)

var shelfBytes = [...]int64{Evaluated: 32 << 20, Loaded: 64 << 20}

// BytesOf counts a script's program too, whether or not this node has compiled it yet.
func BytesOf(s *script.Script) int64 { return 1024 + 16*int64(len(s.Source)) }

type entry struct {
	*script.Script
	shelf   Shelf
	arrival uint64
}

func (e entry) Name() string { return e.SHA }

// A Table holds the scripts. The zero value is empty.
type Table struct {
	bySHA     tree.Sorted[entry]
	byArrival [len(shelfBytes)]tree.Sorted[entry]
	bytes     [len(shelfBytes)]int64
	arrivals  uint64 // only their order matters, so a snapshot leaves them out
}

// Len returns the number of scripts.
func (t *Table) Len() int { return t.bySHA.Len() }

// Bytes returns the accounted size.
func (t *Table) Bytes() int64 { return t.bytes[Evaluated] + t.bytes[Loaded] }

// Find returns the script with that SHA, in lower case, or nil.
func (t *Table) Find(sha string) *script.Script {
	e, _, _ := t.bySHA.Find(tree.Hash(sha), sha)
	return e.Script
}

// Put makes a script the newest of a shelf. Unless maxMemoryBytes is 0, evaluated
// scripts take at most a share of it, so that they cannot crowd out the data.
func (t *Table) Put(epoch tree.Epoch, s *script.Script, shelf Shelf, maxMemoryBytes int64) {
	const share, leastBytes = 4, 256 << 10
	limit := shelfBytes[shelf]
	if shelf == Evaluated && maxMemoryBytes > 0 {
		limit = min(limit, max(maxMemoryBytes/share, leastBytes))
	}
	t.remove(epoch, s.SHA)
	for t.bytes[shelf] > 0 && t.bytes[shelf]+BytesOf(s) > limit {
		t.remove(epoch, t.byArrival[shelf].At(0).SHA)
	}
	t.arrivals++
	e := entry{s, shelf, t.arrivals}
	t.bySHA.Put(epoch, tree.Hash(s.SHA), e)
	t.byArrival[shelf].Put(epoch, e.arrival, e)
	t.bytes[shelf] += BytesOf(s)
}

func (t *Table) remove(epoch tree.Epoch, sha string) {
	if e, found := t.bySHA.Remove(epoch, tree.Hash(sha), sha); found {
		t.byArrival[e.shelf].Remove(epoch, e.arrival, sha)
		t.bytes[e.shelf] -= BytesOf(e.Script)
	}
}

// Encode writes the sources of each shelf, the oldest first.
func (t *Table) Encode(out *record.Writer) {
	for shelf := range t.byArrival {
		out.Count(t.byArrival[shelf].Len())
		for e := range t.byArrival[shelf].All() {
			out.String(e.Source)
		}
	}
}

// Decode adds the scripts that Encode wrote.
func (t *Table) Decode(epoch tree.Epoch, in *record.Reader) {
	var source []byte // scratch
	for shelf := range t.byArrival {
		in.Each(func() {
			before := t.Len()
			if s, err := script.New(in.Borrow(&source)); in.Require(err == nil) {
				t.Put(epoch, s, Shelf(shelf), 0)
				in.Require(t.Len() > before)
			}
		})
	}
}
