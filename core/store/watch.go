package store

import (
	"iter"
	"math"

	"holdfast/core/deletions"
)

// A Watch is what WATCH saw of a key. The store keeps nothing for it.
type Watch struct {
	DB        int
	Name      string
	Existed   bool
	Version   uint64 // the store's
	Deletions uint64 // how many the store had seen
}

// Watch notes the state of a key, for Disturbed.
func (v *View) Watch(name string) Watch {
	return Watch{DB: v.db, Name: name, Existed: v.Exists(name), Version: v.store.version, Deletions: v.store.deleted.Count()}
}

// Disturbed reports whether any of the keys has changed since it was watched. It
// errs only toward yes, and only for a missing key, once the record of deletions
// no longer reaches back to its Watch.
func (s *Store) Disturbed(watches iter.Seq[Watch]) bool {
	missing, since := map[deletions.Key]uint64{}, uint64(math.MaxUint64)
	for w := range watches {
		k, stored := s.dbs[w.DB].find(w.Name)
		exists := stored && !k.deadline.passed(s.now)
		if exists != w.Existed || stored && k.version() > w.Version || exists && s.swappedAt[w.DB] > w.Version {
			return true
		}
		if !exists {
			id := deletions.KeyOf(w.DB, w.Name)
			if version, again := missing[id]; !again || w.Version < version {
				missing[id] = w.Version
			}
			since = min(since, w.Deletions)
		}
	}
	return s.deleted.MayHaveAny(missing, since)
}

// discard is where every key passes that leaves by itself, expired or not.
func (s *Store) discard(db int, name string) {
	old, found := s.dbs[db].remove(s.epoch, name)
	if !found {
		return
	}
	s.deleted.Add(deletions.KeyOf(db, name), old.version())
	s.invalidate(name)
	if old.deadline.passed(s.now) {
		s.expiredKeys++
		s.notify(db, ExpiredEvent, "expired", name)
	}
}

// recordAll notes all keys of a database as deleted, in bounded time. The live
// ones count as no older than atLeast.
func (s *Store) recordAll(db int, atLeast uint64) {
	keys := &s.dbs[db].keys
	// The bound is the entry's, since a transaction can swap again and again.
	if s.keysRecorded += keys.Len(); keys.Len() > deletions.Reach || s.keysRecorded > 4*deletions.Reach {
		s.deleted.Forget(db, s.version)
		return
	}
	for k := range keys.All() {
		version := k.version()
		if !k.deadline.passed(s.now) {
			version = max(version, atLeast)
		}
		s.deleted.Add(deletions.KeyOf(db, k.Name()), version)
	}
}

// exchange swaps two different databases. Their keys keep their versions, so the
// record is told of each one: that it leaves, and that it has been where it arrives.
func (s *Store) exchange(a, b int) {
	s.recordAll(a, 0)
	s.recordAll(b, 0)
	s.dbs[a], s.dbs[b] = s.dbs[b], s.dbs[a]
	s.version++
	s.swappedAt[a], s.swappedAt[b] = s.version, s.version
	s.recordAll(a, s.version)
	s.recordAll(b, s.version)
}
