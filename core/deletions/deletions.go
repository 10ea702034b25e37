// Package deletions remembers which keys have lately ceased to exist, so that
// WATCH can tell a key that came and went from one that was missing all along.
//
// Names are kept as 64-bit hashes. A copy of a [Record] is a snapshot, since
// entries are only ever appended, or dropped from the front.
package deletions

import (
	"holdfast/core/record"
	"holdfast/core/tree"
	"holdfast/core/wire"
)

// Reach is how many deletions are remembered.
const Reach = 1 << 16

// A Key stands for a name in a database.
type Key struct {
	hash uint64
	db   int
}

// KeyOf returns the Key of a name.
func KeyOf(db int, name string) Key { return Key{tree.Hash(name), db} }

type entry struct {
	hash   uint64
	packed uint64 // the version that the key had, and its database
}

func (e entry) db() int         { return int(e.packed % wire.Databases) }
func (e entry) version() uint64 { return e.packed / wire.Databases }

// A Record is the latest deletions. The zero value is empty.
type Record struct {
	entries   []entry                // oldest first
	count     uint64                 // of all entries ever added
	forgotten [wire.Databases]uint64 // no deleted key that entries lacks had a later version
}

// Count returns how many deletions there have been.
func (r *Record) Count() uint64 { return r.count }

// Add notes that a key, last changed at that version, has gone.
func (r *Record) Add(k Key, version uint64) {
	if len(r.entries) == Reach {
		r.Forget(r.entries[0].db(), r.entries[0].version())
		r.entries = r.entries[1:]
	}
	r.entries = append(r.entries, entry{k.hash, version*wire.Databases + uint64(k.db)})
	r.count++
}

// Forget notes that keys of unknown names, up to that version, have gone.
func (r *Record) Forget(db int, version uint64) { r.forgotten[db] = max(r.forgotten[db], version) }

// MayHaveAny reports whether any of the keys may have been deleted with a later
// version than the one given for it. None was, up to the deletion that made Count since.
func (r *Record) MayHaveAny(keys map[Key]uint64, since uint64) bool {
	for k, version := range keys { // the order cannot show
		if r.forgotten[k.db] > version {
			return true
		}
	}
	recent := min(r.count-min(since, r.count), uint64(len(r.entries)))
	for _, e := range r.entries[len(r.entries)-int(recent):] {
		if version, asked := keys[Key{e.hash, e.db()}]; asked && e.version() > version {
			return true
		}
	}
	return false
}

// Encode writes the record.
func (r *Record) Encode(out *record.Writer) {
	out.Uint(r.count)
	for _, version := range r.forgotten {
		out.Uint(version)
	}
	out.Count(len(r.entries))
	for _, e := range r.entries {
		out.Uint(e.hash)
		out.Uint(e.packed)
	}
}

// Decode reads what Encode wrote.
func (r *Record) Decode(in *record.Reader) {
	r.count = in.Uint()
	for db := range r.forgotten {
		r.forgotten[db] = in.Uint()
	}
	in.Each(func() {
		r.entries = append(r.entries, entry{in.Uint(), in.Uint()})
		in.Require(len(r.entries) <= Reach)
	})
}
