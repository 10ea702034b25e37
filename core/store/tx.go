package store

import (
	"holdfast/core/value"
	"holdfast/core/waiters"
)

// A Tx is one command's right to change the store. Nothing is ever rolled
// back, so a handler checks first and changes last.
type Tx struct {
	View
	edits  []edit
	wait   Wait
	issued int64
	pop    Pop
}

// Begin starts a command on a database, reusing tx.
func (tx *Tx) Begin(s *Store, db int) {
	tx.View, tx.issued, tx.pop = s.View(db, s.now, uint64(s.chance)), 0, Pop{}
}

// End finishes the command, and returns what it asked to wait for, if anything.
func (tx *Tx) End() (wait Wait, waits bool) {
	tx.settle()
	tx.store.chance = tx.chance
	wait, tx.wait = tx.wait, Wait{}
	return wait, wait.Names != nil
}

// Put gives a key, of whatever kind, a new collection and no deadline. An empty one deletes it.
func (tx *Tx) Put(name string, c value.Collection) error {
	if err := checkRoom(c, 0); err != nil {
		return err
	}
	if value.Vanishes(c) {
		tx.Delete(name)
		return nil
	}
	tx.settle()
	if err := tx.AffordValue(tx.db, name, c.Bytes()); err != nil {
		return err
	}
	tx.put(tx.db, valueKey(name, c, Never))
	return nil
}

// SetDeadline changes the deadline of a key, if it exists.
func (tx *Tx) SetDeadline(name string, deadline Deadline) {
	tx.settle()
	if k, found := tx.lookup(name); found {
		k.deadline = deadline
		tx.put(tx.db, k)
	}
}

// Delete removes a key, and reports whether it existed.
func (tx *Tx) Delete(name string) bool {
	tx.settle()
	_, found := tx.lookup(name)
	if found {
		tx.remove(name)
	}
	return found
}

// Move takes a key to another database, unless it is missing here or exists there.
func (tx *Tx) Move(name string, db int) (moved bool) {
	tx.settle()
	k, found := tx.lookup(name)
	if _, taken := tx.lookupIn(db, name); !found || taken {
		return false
	}
	tx.remove(name)
	tx.put(db, k)
	return true
}

// Flush empties any one database, in bounded time.
func (tx *Tx) Flush(db int) {
	tx.settle()
	tx.store.recordAll(db, 0)
	tx.store.dbs[db] = database{}
	tx.store.wakeAllConsumers(db)
}

func (tx *Tx) put(db int, k key) {
	tx.store.announceIfNew(db, k.Name())
	tx.enter(db, k)
}

// enter is where every new or changed key passes.
func (tx *Tx) enter(db int, k key) {
	s := tx.store
	s.wakeConsumers(db, k.Name())
	if k.deadline.passed(tx.now) {
		s.discard(db, k.Name())
		return
	}
	s.version++
	k.setVersion(s.version)
	if oldDeadline, _ := s.dbs[db].put(s.epoch, k); oldDeadline.passed(s.now) {
		s.expiredKeys++
	}
	s.invalidate(k.Name())
	s.wake(waiters.Line{DB: db, Space: waiters.Space(k.kind()), Name: k.Name()})
}

func (tx *Tx) remove(name string) {
	tx.store.discard(tx.db, name)
	tx.store.wakeConsumers(tx.db, name)
}
