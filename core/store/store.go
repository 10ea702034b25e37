// Package store is the data that commands work on: sixteen databases of keys
// with their deadlines, locks and sequences; the requests that ran once; the
// waiters; the subscriptions; the time; and the source of chance.
//
// A command that reads gets a [View], which cannot change anything. A command
// that writes gets a [Tx], which keeps the books once for all commands: type
// errors, deadlines, dropping empty collections, copy on write, versions,
// memory, and which waiters to wake. Strings passed in may be borrowed.
//
// A key whose deadline has passed stays in the store until Advance removes it,
// and is invisible meanwhile. So does a request, and so does a lapsed lease until
// EndGrant.
package store

import (
	"math"

	"holdfast/core/acl"
	"holdfast/core/deletions"
	"holdfast/core/locks"
	"holdfast/core/random"
	"holdfast/core/requests"
	"holdfast/core/script/cache"
	"holdfast/core/sequences"
	"holdfast/core/topics"
	"holdfast/core/tree"
	"holdfast/core/value"
	"holdfast/core/waiters"
	"holdfast/core/wire"
)

// ExpiriesPerAdvance bounds the pause that a mass expiry causes. Keys, requests
// and leases have that many each.
const ExpiriesPerAdvance = 1024

// contents is everything that a snapshot holds. A shallow copy is a snapshot.
type contents struct {
	now       Moment
	chance    random.Source
	version   uint64 // of the latest change to a key
	dbs       [wire.Databases]database
	waiters   waiters.Room
	locks     locks.Table
	sequences sequences.Table
	requests  requests.Table
	topics    topics.Table
	scripts   cache.Table
	notifying EventClass
	budget    budget
	users     *acl.Table             // nil: acl.Initial
	deleted   deletions.Record       // bounded, and not accounted
	swappedAt [wire.Databases]uint64 // the version of each database's latest SWAPDB
	absences  absences               // bounded, and not accounted
}

// A Store is the live data. The zero value is empty.
type Store struct {
	contents
	epoch   tree.Epoch
	woken   []waiters.Line        // lines whose heads may now be served, oldest first
	offered map[waiters.Line]bool // the streams' lines that have been gone through
	swept   [wire.Databases]sweep // whose lines are all among the woken
	serving *waiters.Waiter       // the one whose command runs again, if any
	hear    func(topics.Notice)   // may be nil
	author  topics.Subscriber     // of the command that runs, if that client tracks keys

	expiredKeys int64            // removed since the last TakeCounts
	hearUsers   func(*acl.Table) // may be nil

	// These count from the last Advance.
	spareStepsTaken int // by subscribed patterns
	keysRecorded    int // as deleted by flushes and swaps
}

// Now returns the time of the last Advance.
func (s *Store) Now() Moment { return s.now }

// Advance sets the time and the seed, and removes some of the expired keys and requests.
func (s *Store) Advance(now Moment, seed uint64) {
	s.now, s.chance, s.spareStepsTaken, s.keysRecorded = now, random.Source(seed), 0, 0
	s.requests.Sweep(s.epoch, now.ElapsedUs, ExpiriesPerAdvance)
	budget := ExpiriesPerAdvance
	for i := range s.dbs {
		db := &s.dbs[i]
		for budget > 0 && db.nextDeadline().passed(now) {
			count := min(budget, db.countExpired(now), value.PrefetchWidth)
			s.expire(i, count)
			budget -= count
		}
	}
}

// expire removes the keys with the earliest deadlines, at most value.PrefetchWidth.
func (s *Store) expire(db, count int) {
	keys := make([]Hint, 0, value.PrefetchWidth)
	for name := range s.dbs[db].deadlines.Range(0, count, false) {
		tree.Touch(name.Name())
		keys = append(keys, Hint{DB: db, Key: name.Name()})
	}
	s.Prefetch(keys)
	for _, k := range keys {
		s.wakeConsumers(db, k.Key)
		s.discard(db, k.Key)
	}
}

// NextDeadlineUs returns the earliest elapsed time at which a key expires, a lease
// lapses, a waiter times out or requests are to be swept.
func (s *Store) NextDeadlineUs() (elapsedUs int64, ok bool) {
	earliest := Never
	for i := range s.dbs {
		earliest = min(earliest, s.dbs[i].nextDeadline())
	}
	elapsedUs = min(earliest.passesAtUs(), s.nextSweepUs())
	if g := s.locks.NextToLapse(); g != nil {
		elapsedUs = min(elapsedUs, g.DeadlineUs+1)
	}
	if w := s.waiters.NextToTimeOut(); w != nil {
		elapsedUs = min(elapsedUs, w.DeadlineUs)
	}
	return elapsedUs, elapsedUs != math.MaxInt64
}

// MemoryBytes returns the accounted size of the contents.
func (s *Store) MemoryBytes() int64 {
	total := s.waiters.Bytes() + s.locks.Bytes() + s.sequences.Bytes() + s.requests.Bytes() + s.topics.Bytes() + s.scripts.Bytes() + s.Users().Bytes()
	for i := range s.dbs {
		total += s.dbs[i].bytes
	}
	return total
}
