package store

import (
	"iter"

	"holdfast/core/sequences"
)

// Sequence returns a sequence. A missing one is as it would begin, with the default settings.
func (v *View) Sequence(name string) (s sequences.Sequence, found bool) {
	if s, found = v.store.sequences.Find(v.db, name); !found {
		s = v.BeginSequence(sequences.Defaults)
	}
	return s, found
}

// SequenceNames yields the names of the sequences that match.
func (v *View) SequenceNames(match func(name string) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name := range v.store.sequences.Names(v.db) {
			if match(name) && !yield(name) {
				return
			}
		}
	}
}

// PutSequence adds or replaces a sequence.
func (tx *Tx) PutSequence(name string, s sequences.Sequence) {
	tx.store.sequences.Put(tx.store.epoch, tx.db, name, s)
}

// DropSequence removes a sequence, and reports whether it existed.
func (tx *Tx) DropSequence(name string) bool {
	return tx.store.sequences.Remove(tx.store.epoch, tx.db, name)
}
