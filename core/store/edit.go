package store

import (
	"fmt"

	"holdfast/core/value"
)

// MaxElements is the most that one collection holds.
const MaxElements = 1<<32 - 1

// ErrTooManyElements has the text of its reply.
var ErrTooManyElements = fmt.Errorf("ERR the collection could exceed the limit of %d elements", MaxElements)

// The Edit methods return a key's collection for changing: an empty one for a
// missing key, ErrWrongType for a key of another kind. It may be changed until
// the command ends or makes a change of another sort, and only then does the
// key show the result. Editing a key twice gives the same collection.
//
// A command says how many elements it is adding, at most, and gets
// ErrTooManyElements if they might not fit.

// EditHash opens a hash.
func (tx *Tx) EditHash(name string, adding int) (*value.Hash, error) {
	return open[value.Hash](tx, name, adding)
}

// EditList opens a list.
func (tx *Tx) EditList(name string, adding int) (*value.List, error) {
	return open[value.List](tx, name, adding)
}

// EditSet opens a set.
func (tx *Tx) EditSet(name string, adding int) (*value.Set, error) {
	return open[value.Set](tx, name, adding)
}

// EditSortedSet opens a sorted set.
func (tx *Tx) EditSortedSet(name string, adding int) (*value.SortedSet, error) {
	return open[value.SortedSet](tx, name, adding)
}

// An edit is an open collection.
type edit struct {
	name        string // borrowed
	before      key    // without a value if the key is missing
	bytesBefore int64
	collection  value.Collection // before.value itself, unless a snapshot shares that

	notified  bool // the command has reported an event of the key
	announced bool // the store has reported that it was made or emptied
}

func open[T any, C interface {
	*T
	value.Collection
}](tx *Tx, name string, adding int) (C, error) {
	for i := range tx.edits {
		if e := &tx.edits[i]; e.name == name {
			if c, ok := e.collection.(C); ok {
				return c, checkRoom(c, adding)
			}
			return nil, ErrWrongType
		}
	}
	k, found := tx.lookup(name)
	c, ok := k.value.(C)
	switch {
	case !found:
		c = new(T)
	case !ok:
		return nil, ErrWrongType
	case c.Epoch() != tx.store.epoch:
		c = new(*c)
	}
	c.Open(tx.store.epoch)
	tx.edits = append(tx.edits, edit{name: name, before: k, bytesBefore: c.Bytes(), collection: c})
	return c, checkRoom(c, adding)
}

func checkRoom(c value.Collection, adding int) error {
	if c.Len()+adding > MaxElements {
		return ErrTooManyElements
	}
	return nil
}

// settle enters what has become of the open collections.
func (tx *Tx) settle() {
	for i := range tx.edits {
		if e := &tx.edits[i]; e.collection.Changed() {
			tx.settleEdit(e)
		}
	}
	clear(tx.edits)
	tx.edits = tx.edits[:0]
}

func (tx *Tx) settleEdit(e *edit) {
	k, c := e.before, e.collection
	if k.value == c {
		// It changed in place, so the database is about to refund its new size.
		tx.store.dbs[tx.db].bytes += c.Bytes() - e.bytesBefore
	}
	tx.announce(e)
	switch {
	case value.Vanishes(c):
		tx.remove(e.name)
	case k.value == nil:
		tx.enter(tx.db, valueKey(e.name, c, Never))
	default:
		k.value = c
		tx.putEdited(k)
	}
}
