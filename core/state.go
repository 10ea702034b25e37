package core

import (
	"fmt"
	"iter"

	"holdfast/core/acl"
	"holdfast/core/store"
)

// A Moment is a time on the cluster's two clocks.
type Moment = store.Moment

// Frozen is a State as it once was.
type Frozen = store.Frozen

// A State is all the data of one replica.
type State struct {
	store       *store.Store
	outcomes    []Outcome
	reportPanic func(Panic) // may be nil
	scripting   scripting

	// Reused from one command to the next.
	tx         store.Tx
	headroom   headroom
	caller     *acl.User
	args       borrowedArgs
	chain      [maxWrappers + 1]*spec
	tracked    tracked
	popReceipt []byte
}

// New returns an empty State.
func New() *State { return &State{store: new(store.Store), scripting: newScripting()} }

// Restore builds a State from what Frozen.Records yielded. It copies what it keeps.
func Restore(records iter.Seq[[]byte]) (*State, error) {
	restored, err := store.Restore(records)
	if err != nil {
		return nil, fmt.Errorf("its data: %w", err)
	}
	return &State{store: restored, scripting: newScripting()}, nil
}

// Freeze returns the present state, in O(1). Outcomes not yet taken are no part of it.
func (s *State) Freeze() *Frozen { return s.store.Freeze() }

// Advance starts a log entry; now.ElapsedUs never falls. It times out waiters,
// and removes a bounded number of expired keys, requests and leases. The end of
// a lease serves its lock's line.
func (s *State) Advance(now Moment, seed uint64) {
	s.store.Advance(now, seed)
	s.serveWaiters(false) // the consumers of a stream that has expired
	for range store.ExpiriesPerAdvance {
		lapsed := s.store.OldestLapsed()
		if lapsed == nil {
			break
		}
		// In the order of their deadlines, so that a late entry serves whom a punctual one would have.
		s.timeOutWaiters(lapsed.DeadlineUs)
		s.store.EndGrant(lapsed)
		s.serveWaiters(false)
	}
	untilUs := now.ElapsedUs
	if lapsed := s.store.OldestLapsed(); lapsed != nil { // the next entry goes on from there
		untilUs = lapsed.DeadlineUs
	}
	s.timeOutWaiters(untilUs)
}

// Now returns the time of the last Advance.
func (s *State) Now() Moment { return s.store.Now() }

// NextDeadlineUs returns the earliest elapsed time at which Advance has work. It
// is not after Now while expired keys or leases remain, and may be millennia away.
func (s *State) NextDeadlineUs() (elapsedUs int64, ok bool) { return s.store.NextDeadlineUs() }

// MemoryBytes returns the accounted size of the data: close to the memory that
// it takes, and the same on every replica.
func (s *State) MemoryBytes() int64 { return s.store.MemoryBytes() }

// Version rises whenever a key is made or changed.
func (s *State) Version() uint64 { return s.store.Version() }
