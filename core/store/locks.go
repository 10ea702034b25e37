package store

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"holdfast/core/locks"
	"holdfast/core/waiters"
)

// Everyone in a lock's line asked for the lock's number of permits, and found
// as many grants there. So only the end of a grant lets the line move on, and
// by one place: a waiter that leaves changes nothing for those behind it but
// their distance from the head.

// lockSpace is above every kind of value. It is stored in snapshots.
const lockSpace waiters.Space = 128

var errTokensExhausted = errors.New("EXHAUSTED the cluster has used up its fencing tokens")

func lockLine(db int, name string) waiters.Line {
	return waiters.Line{DB: db, Space: lockSpace, Name: name}
}

// A Bid is a request for a lock.
type Bid struct {
	Lock, Owner string
	Attempt     string // empty if it has none
	Permits     int64
	DeadlineUs  int64 // of the lease, should it start now
}

// Acquire grants a lock if it has a permit left and nobody is ahead in line.
// An attempt that holds already gets its token again, and a renewed lease.
func (tx *Tx) Acquire(bid Bid) (token int64, granted bool, err error) {
	s, nowUs := tx.store, tx.now.ElapsedUs
	lock, head := s.locks.Find(tx.db, bid.Lock), s.waiters.Head(lockLine(tx.db, bid.Lock))
	held, someoneAhead := lock.Held(nowUs), head != nil && head != s.serving
	earlier := lock.OfAttempt(bid.Attempt)
	switch {
	// Inside a transaction, a lock just released has a line and no grants.
	case (held > 0 || someoneAhead && lock.Grants() > 0) && bid.Permits != lock.Permits():
		return 0, false, fmt.Errorf("ERR the lock is in use with PERMITS %d, not %d", lock.Permits(), bid.Permits)
	case earlier != nil && earlier.Holds(nowUs):
		s.locks.Amend(s.epoch, earlier, max(earlier.DeadlineUs, bid.DeadlineUs), true)
		return earlier.Token, true, nil
	case held >= bid.Permits || someoneAhead:
		return 0, false, nil
	case earlier != nil:
		s.EndGrant(earlier)
	}
	grant := locks.Grant{DB: tx.db, Lock: bid.Lock, DeadlineUs: bid.DeadlineUs, Owner: bid.Owner, Attempt: bid.Attempt}
	if token, granted = s.locks.Issue(s.epoch, grant, bid.Permits); !granted {
		return 0, false, errTokensExhausted
	}
	tx.issued = token
	return token, true, nil
}

// KnowsAttempt reports whether a bid is the retry of one that holds or stands in line.
func (tx *Tx) KnowsAttempt(bid Bid) bool {
	lock := tx.store.locks.Find(tx.db, bid.Lock)
	if earlier := lock.OfAttempt(bid.Attempt); earlier != nil {
		return earlier.Holds(tx.now.ElapsedUs)
	}
	return tx.store.waiters.Tagged(&waiters.Waiter{DB: tx.db, Space: lockSpace, Names: []string{bid.Lock}, Tag: bid.Attempt}) != nil
}

// Issued returns the token of the last grant that this command made, or 0.
func (tx *Tx) Issued() int64 { return tx.issued }

// WaitForLock is WaitForKeys for a bid that Acquire did not grant.
func (tx *Tx) WaitForLock(bid Bid, timeoutMs int64) {
	tx.wait = Wait{Space: lockSpace, Names: []string{bid.Lock}, Tag: bid.Attempt, TimeoutMs: timeoutMs}
}

// Holds reports whether a token holds a lock.
func (tx *Tx) Holds(name string, token int64) bool { return tx.holder(name, token) != nil }

// Renew makes a token's lease last until deadlineUs at least, if it holds.
func (tx *Tx) Renew(name string, token, deadlineUs int64) (holds bool) {
	g := tx.holder(name, token)
	if g != nil && deadlineUs > g.DeadlineUs {
		tx.store.locks.Amend(tx.store.epoch, g, deadlineUs, g.Claimed)
	}
	return g != nil
}

// Release ends a token's grant, if it holds.
func (tx *Tx) Release(name string, token int64) (held bool) {
	g := tx.holder(name, token)
	if g != nil {
		tx.store.EndGrant(g)
	}
	return g != nil
}

func (tx *Tx) holder(name string, token int64) *locks.Grant {
	if g := tx.store.locks.OfToken(token); g != nil && g.DB == tx.db && g.Lock == name && g.Holds(tx.now.ElapsedUs) {
		return g
	}
	return nil
}

// Revoke ends a token's grant, if it holds and no retry has claimed it.
func (s *Store) Revoke(token int64) {
	if g := s.locks.OfToken(token); g != nil && g.Holds(s.now.ElapsedUs) && !g.Claimed {
		s.EndGrant(g)
	}
}

// OldestLapsed returns the grant that lapsed first, or nil if all of them hold.
func (s *Store) OldestLapsed() *locks.Grant {
	if g := s.locks.NextToLapse(); g != nil && !g.Holds(s.now.ElapsedUs) {
		return g
	}
	return nil
}

// EndGrant removes a grant, and wakes its lock's line.
func (s *Store) EndGrant(g *locks.Grant) {
	s.locks.Remove(s.epoch, g)
	s.wake(lockLine(g.DB, g.Lock))
}

// hasRoom counts lapsed grants too, so that a mass lapse is served in the same
// bounded steps in which it is removed.
func (s *Store) hasRoom(line waiters.Line) bool {
	lock := s.locks.Find(line.DB, line.Name)
	return lock.Grants() == 0 || lock.Grants() < lock.Permits()
}

// LockInfo describes a lock.
type LockInfo struct {
	Permits int64
	Holders []*locks.Grant // by token
	Waiters int
}

// Lock describes a lock that has a holder or a waiter.
func (v *View) Lock(name string) (info LockInfo, inUse bool) {
	s := v.store
	lock := s.locks.Find(v.db, name)
	info = LockInfo{
		Permits: lock.Permits(),
		Holders: slices.SortedFunc(lock.Holders(v.now.ElapsedUs), func(a, b *locks.Grant) int { return cmp.Compare(a.Token, b.Token) }),
		Waiters: s.waiters.Len(lockLine(v.db, name)),
	}
	// Whose time-out is due would take a scan to tell, so any one counts.
	timeoutDue := info.Waiters > 0 && s.waiters.DueBy(v.now.ElapsedUs) != nil
	v.premature = v.premature || timeoutDue || int64(len(info.Holders)) != lock.Held(s.now.ElapsedUs)
	return info, len(info.Holders) > 0 || info.Waiters > 0
}

// LockNames yields the names of the held locks that match.
func (v *View) LockNames(match func(name string) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for lock := range v.store.locks.All(v.db) {
			switch {
			case !match(lock.Name()):
			case lock.Held(v.now.ElapsedUs) == 0:
				v.premature = v.premature || lock.Held(v.store.now.ElapsedUs) > 0
			case !yield(lock.Name()):
				return
			}
		}
	}
}
