package core

import (
	"cmp"
	"slices"

	"holdfast/core/locks"
	"holdfast/core/store"
	"holdfast/core/waiters"
	"holdfast/core/wire"
)

// Counts are the figures of a State that take no time to find.
type Counts = store.Counts

// TakeCounts returns them, and starts counting expired keys afresh.
func (s *State) TakeCounts() Counts { return s.store.TakeCounts() }

// CensusLimits bound the list of a LockCensus. With the zero value it only counts.
type CensusLimits struct {
	Locks   int
	PerLock int // holders, and as many waiters
}

// A LockCensus describes the locks of all databases, for an operator. A lapsed
// lease counts until an entry has removed it. Its strings are the State's own,
// which never change.
type LockCensus struct {
	Locks, Holders, Waiters int
	Listed                  []ListedLock // those with the most waiters first
}

// A ListedLock is one lock of a LockCensus.
type ListedLock struct {
	DB               int
	Name             string
	Permits          int64
	Holders, Waiters int
	NextToLapse      []ListedHolder
	NextInLine       []ListedWaiter
}

// A ListedHolder has a lease, whose LeftUs is negative if it has lapsed.
type ListedHolder struct {
	Owner         string
	Token, LeftUs int64
}

// A ListedWaiter is a client of the member Origin.
type ListedWaiter struct{ Owner, Origin string }

// LockCensus measures leases from elapsedUs, or from Now if that is later. Its
// work grows with the limits and the lines of waiters, not with the locks.
func (s *State) LockCensus(elapsedUs int64, limits CensusLimits) (census LockCensus) {
	elapsedUs = max(elapsedUs, s.Now().ElapsedUs)
	table := s.store.Locks()
	census.Locks, census.Holders = table.Count()
	longest, waiting := s.longestLockLines(limits.Locks)
	census.Waiters = waiting

	// A lock is known by one of its tokens, since its name may be huge.
	listed := map[int64]bool{}
	for _, line := range longest {
		lock := table.Find(line.DB, line.Name)
		entry := listLock(line.DB, lock, elapsedUs, limits.PerLock)
		entry.Name, entry.Waiters = line.Name, line.length
		for w := range s.store.Waiters().Front(line.Line, limits.PerLock) {
			bid, _, _ := parseBid(w.Args, Moment{}) // it was parsed once before it lined up
			entry.NextInLine = append(entry.NextInLine, ListedWaiter{bid.Owner, w.ID.Origin})
		}
		census.Listed, listed[firstToken(lock)] = append(census.Listed, entry), true
	}
	for db := range wire.Databases {
		for lock := range table.All(db) {
			if len(census.Listed) == limits.Locks {
				return census
			}
			if !listed[firstToken(lock)] {
				census.Listed = append(census.Listed, listLock(db, lock, elapsedUs, limits.PerLock))
			}
		}
	}
	return census
}

type measuredLine struct {
	waiters.Line
	length int
}

// longestLockLines returns at most n, the longest first, and the waiters of all.
func (s *State) longestLockLines(n int) (longest []measuredLine, waiting int) {
	for line, length := range s.store.LockLines() {
		waiting += length
		place, _ := slices.BinarySearchFunc(longest, length, func(l measuredLine, length int) int {
			return cmp.Or(cmp.Compare(length, l.length), -1) // behind its equals
		})
		if place < n {
			longest = slices.Insert(longest[:min(len(longest), n-1)], place, measuredLine{line, length})
		}
	}
	return longest, waiting
}

func listLock(db int, lock locks.Lock, elapsedUs int64, maxHolders int) ListedLock {
	entry := ListedLock{DB: db, Name: lock.Name(), Permits: lock.Permits(), Holders: int(lock.Grants())}
	for g := range lock.Holders(0) {
		if len(entry.NextToLapse) == maxHolders {
			break
		}
		entry.NextToLapse = append(entry.NextToLapse, ListedHolder{g.Owner, g.Token, g.DeadlineUs - elapsedUs})
	}
	return entry
}

func firstToken(lock locks.Lock) int64 {
	for g := range lock.Holders(0) {
		return g.Token
	}
	return 0
}
