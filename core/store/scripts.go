package store

import (
	"holdfast/core/script"
	"holdfast/core/script/cache"
)

// Script returns the script with that SHA, in lower case, or nil.
func (v *View) Script(sha string) *script.Script { return v.store.scripts.Find(sha) }

// PutScript makes a script known, in all databases. That may displace others.
func (tx *Tx) PutScript(s *script.Script, shelf cache.Shelf) {
	tx.store.scripts.Put(tx.store.epoch, s, shelf, tx.MaxMemoryBytes())
}

// FlushScripts forgets all scripts.
func (tx *Tx) FlushScripts() { tx.store.scripts = cache.Table{} }

// Select turns to another database. A Tx must have no collection open.
func (v *View) Select(db int) { v.db = db }

// NamesBytes bounds the size of all locks, sequences and subscriptions.
func (v *View) NamesBytes() int64 {
	return v.store.locks.Bytes() + v.store.sequences.Bytes() + v.store.topics.Bytes()
}
