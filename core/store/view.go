package store

import (
	"errors"
	"iter"

	"holdfast/core/acl"
	"holdfast/core/random"
	"holdfast/core/receipt"
	"holdfast/core/value"
)

// ErrWrongType has the text of its reply.
var ErrWrongType = errors.New("WRONGTYPE Operation against a key holding the wrong kind of value")

// A View is one command's look at one database. Methods that return a
// collection give an empty one for a missing key, and ErrWrongType for a key of
// another kind.
type View struct {
	store     *Store
	db        int
	now       Moment // may be ahead of the store's
	chance    random.Source
	caller    *acl.User // nil: the node itself
	premature bool
	reads     *receipt.Reads // may be nil
}

// View returns a view as of now, which is not before s.Now. Views may be used
// side by side while nothing changes the store.
func (s *Store) View(db int, now Moment, seed uint64) View {
	return View{store: s, db: db, now: now, chance: random.Source(seed)}
}

// Premature reports that an answer rested on a deadline which has passed by
// the view's time, but not by the store's.
func (v *View) Premature() bool { return v.premature }

// DB returns the number of the database.
func (v *View) DB() int { return v.db }

// Now returns the command's time.
func (v *View) Now() Moment { return v.now }

// Chance returns the command's source of random draws.
func (v *View) Chance() *random.Source { return &v.chance }

func (v *View) visible(k *key) bool {
	if !k.deadline.passed(v.now) {
		return true
	}
	v.premature = v.premature || !k.deadline.passed(v.store.now)
	return false
}

func (v *View) lookupIn(db int, name string) (k key, found bool) {
	if v.reads != nil {
		v.reads.Add(name, v.store.version)
	}
	if k, found = v.store.dbs[db].find(name); found && v.visible(&k) {
		return k, true
	}
	return key{deadline: Never}, false
}

func (v *View) lookup(name string) (k key, found bool) { return v.lookupIn(v.db, name) }

// Info describes a key of any kind.
type Info struct {
	Kind     value.Kind
	Deadline Deadline
	Version  uint64 // of its latest change; no two changes have the same
}

// Info describes a key. A missing one has the deadline Never.
func (v *View) Info(name string) (info Info, found bool) {
	k, found := v.lookup(name)
	return Info{k.kind(), k.deadline, k.version()}, found
}

// Exists reports whether there is such a key.
func (v *View) Exists(name string) bool {
	_, found := v.lookup(name)
	return found
}

// Names yields the names of the keys that match.
func (v *View) Names(match func(name string) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for k := range v.store.dbs[v.db].keys.All() {
			if name := k.Name(); match(name) && v.visible(&k) && !yield(name) {
				return
			}
		}
	}
}

// Count returns how many keys any one database has, and how many of those have a deadline.
func (v *View) Count(db int) (keys, expiring int) {
	d := &v.store.dbs[db]
	expired := d.countExpired(v.now)
	v.premature = v.premature || expired != d.countExpired(v.store.now)
	return d.keys.Len() - expired, d.deadlines.Len() - expired
}

// The collections of missing keys. Only their views are handed out.
var (
	noHash      value.Hash
	noList      value.List
	noSet       value.Set
	noSortedSet value.SortedSet
)

// Hash returns a hash.
func (v *View) Hash(name string) (*value.HashView, error) {
	h, err := look(v, name, &noHash)
	return &h.HashView, err
}

// List returns a list.
func (v *View) List(name string) (*value.ListView, error) {
	l, err := look(v, name, &noList)
	return &l.ListView, err
}

// Set returns a set.
func (v *View) Set(name string) (*value.SetView, error) {
	s, err := look(v, name, &noSet)
	return &s.SetView, err
}

// SortedSet returns a sorted set.
func (v *View) SortedSet(name string) (*value.SortedSetView, error) {
	z, err := look(v, name, &noSortedSet)
	return &z.SortedSetView, err
}

func look[C value.Collection](v *View, name string, none C) (C, error) {
	k, found := v.lookup(name)
	if !found {
		return none, nil
	}
	if c, ok := k.value.(C); ok {
		return c, nil
	}
	return none, ErrWrongType
}
