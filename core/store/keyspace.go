package store

import (
	"slices"
	"strings"

	"holdfast/core/tree"
	"holdfast/core/value"
)

// Scan visits the keys among about count from a cursor on, and returns the next
// cursor, as tree.Sorted.Scan describes.
func (v *View) Scan(cursor tree.Cursor, count int, visit func(name string, kind value.Kind)) tree.Cursor {
	keys, next := v.store.dbs[v.db].keys.Scan(cursor, count)
	for k := range keys {
		if v.visible(&k) {
			visit(k.Name(), k.kind())
		}
	}
	return next
}

// RandomName draws a key, if there is one.
func (v *View) RandomName() (name string, found bool) {
	const attempts = 100

	db := &v.store.dbs[v.db]
	live, expiring := v.Count(v.db)
	if live == 0 {
		return "", false
	}
	for range attempts {
		if k := db.keys.At(v.chance.Below(db.keys.Len())); v.visible(&k) {
			return k.Name(), true
		}
	}
	// Nearly all have expired, and wait to be removed.
	if expiring > 0 {
		return db.deadlines.At(db.deadlines.Len() - 1).Name(), true
	}
	for name := range v.Names(func(string) bool { return true }) {
		return name, true
	}
	return "", false
}

// KeyBytes returns the accounted size of a key with its value.
func (v *View) KeyBytes(name string) (bytes int64, found bool) {
	k, found := v.lookup(name)
	return k.bytes(), found
}

// ExistsIn is Exists for any one database.
func (v *View) ExistsIn(db int, name string) bool {
	_, found := v.lookupIn(db, name)
	return found
}

// Rename gives a key another name, in place of any key that has it.
func (tx *Tx) Rename(from, to string) {
	tx.settle()
	if k, found := tx.lookup(from); found {
		tx.remove(from)
		tx.putAs(tx.db, to, k)
	}
}

// Copy gives a key's value and deadline to another key of any database. The two
// share the value as a snapshot would, so this takes no longer for a large one.
func (tx *Tx) Copy(from string, db int, to string) {
	tx.settle()
	if k, found := tx.lookup(from); found {
		if k.value != nil {
			tx.store.epoch++
		}
		tx.putAs(db, to, k)
	}
}

// Swap exchanges the keys of two different databases. Waiters, locks and sequences stay where they are.
func (tx *Tx) Swap(a, b int) {
	tx.settle()
	s := tx.store
	s.exchange(a, b)
	if s.swept[a].everyone && s.swept[b].everyone {
		return
	}
	s.swept[a].everyone, s.swept[b].everyone = true, true
	for w := range s.waiters.All() {
		if (w.DB == a || w.DB == b) && w.Space != lockSpace {
			s.woken = slices.AppendSeq(s.woken, w.Lines())
		}
	}
}

func (tx *Tx) putAs(db int, name string, k key) {
	if k.value == nil {
		k.data = value.Join(name, k.data[k.nameLen():])
	} else {
		k.data = strings.Clone(name)
	}
	tx.store.discard(db, name) // as in Redis, the key counts as new even if it replaces one
	tx.put(db, k)
}
