package logstore

import (
	"slices"
	"sort"

	"github.com/hashicorp/raft"
)

// entryOverheadBytes is charged for each entry in memory besides its data.
const entryOverheadBytes = 256

// recent holds the newest entries in memory, sorted by index: all that Bolt
// does not have yet, and as many before those as the budget allows.
type recent struct {
	entries []recentEntry
	bytes   int
}

type recentEntry struct {
	raft.Log
	serial uint64 // of the journal record that holds it
}

func (e *recentEntry) bytes() int { return entryOverheadBytes + cap(e.Data) + cap(e.Extensions) }

// search returns the position of the first entry at or above index.
func (r *recent) search(index uint64) int {
	return sort.Search(len(r.entries), func(i int) bool { return r.entries[i].Index >= index })
}

func (r *recent) get(index uint64, into *raft.Log) bool {
	i := r.search(index)
	if i == len(r.entries) || r.entries[i].Index != index {
		return false
	}
	*into = r.entries[i].Log
	return true
}

// add keeps an entry, in place of any at its index.
func (r *recent) add(entry recentEntry) {
	r.entries = slices.Insert(r.entries, r.remove(entry.Index, entry.Index), entry)
	r.bytes += entry.bytes()
}

// remove drops the entries from first to last inclusive, and returns the position of the hole.
func (r *recent) remove(first, last uint64) int {
	from := r.search(first)
	to := from
	for ; to < len(r.entries) && r.entries[to].Index <= last; to++ {
		r.bytes -= r.entries[to].bytes()
	}
	r.entries = slices.Delete(r.entries, from, to)
	return from
}

// after returns copies of the entries that came in records above serial.
func (r *recent) after(serial uint64) []raft.Log {
	var entries []raft.Log
	for i := range r.entries {
		if r.entries[i].serial > serial {
			entries = append(entries, r.entries[i].Log)
		}
	}
	return entries
}

// trim drops the oldest entries down to the budget, but none from a record above movedSerial.
func (r *recent) trim(budgetBytes int, movedSerial uint64) {
	count := 0
	for ; count < len(r.entries) && r.bytes > budgetBytes && r.entries[count].serial <= movedSerial; count++ {
		r.bytes -= r.entries[count].bytes()
	}
	r.entries = slices.Delete(r.entries, 0, count)
}
