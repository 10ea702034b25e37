package leader

import (
	"context"
	"time"

	"github.com/hashicorp/raft"

	"holdfast/cluster/beat"
	"holdfast/cluster/clock"
	"holdfast/cluster/control"
	"holdfast/cluster/peer"
	"holdfast/cluster/raftfix"
	"holdfast/cluster/sleeplock"
	"holdfast/fsm"
)

// A Reign is one node's leadership in one term. Once it is over, its methods
// return control.ErrNotLeading.
type Reign struct {
	*Seat
	term    uint64
	ctx     context.Context
	end     context.CancelFunc
	serving chan struct{} // closed once the replica and the clock are up to date

	servingSince time.Time

	proposing sleeplock.Mutex // held exclusively while leadership is handed over
	changing  sleeplock.Mutex // held during a change of membership
	terms     termCheck

	// These are under Seat.sessionsMu.
	sessions   map[peer.ID]*Session
	detachedAt map[peer.ID]time.Time

	detached chan struct{} // signals that a session has ended
}

func (s *Seat) begin(term uint64) *Reign {
	r := &Reign{
		Seat: s, term: term, serving: make(chan struct{}), detached: make(chan struct{}, 1),
		sessions: map[peer.ID]*Session{}, detachedAt: map[peer.ID]time.Time{},
	}
	r.ctx, r.end = context.WithCancel(s.ctx)
	r.terms.witnesses = map[raft.ServerID]*witness{}
	go r.open()
	return r
}

func (r *Reign) open() {
	for _, m := range r.roster().All() { // others may have died with the last leader
		r.Peers.Suspect(m.ID)
	}
	// Once an entry of this term has applied, so has all that earlier leaders
	// committed. It carries no time, since the clock may depend on those.
	barrier := fsm.Entry{Op: fsm.OpTick}
	// The last leader's waiters go before anything can be handed to them.
	dead := func(m peer.Member) bool { return r.Peers.Health(m.ID).Dead() }
	if r.await(r.Raft.Apply(barrier.Encode(), 0)) != nil || r.settleClock() != nil || r.evict(dead) != nil || r.tendCapacity() != nil {
		r.end()
		return
	}
	_ = r.correctWallTime(clock.Tolerance) // its clock may be behind the last leader's; a failure ends the reign
	r.servingSince = time.Now()
	close(r.serving)
	go r.logDeadlines()
	go r.every(time.Second, func() { _, _ = r.correctWallTime(clock.Tolerance), r.tendCapacity() })
	go r.keepTendingMembers()
	go r.evictTheAbsent()
}

// propose stamps an entry with the time and a seed, and hands it to Raft. It
// fails only if the reign is ending, so the future may be ignored.
func (r *Reign) propose(entry fsm.Entry) raft.ApplyFuture {
	r.proposing.RLock()
	defer r.proposing.RUnlock()
	return r.proposeUnguarded(entry)
}

func (r *Reign) proposeUnguarded(entry fsm.Entry) raft.ApplyFuture {
	entry.ElapsedUs, entry.Seed = r.Clock.Now(), r.Random()
	return r.Raft.Apply(entry.Encode(), 0)
}

// commit returns once an entry has applied.
func (r *Reign) commit(entry fsm.Entry) error { return r.await(r.propose(entry)) }

// tick returns once the log has reached the present.
func (r *Reign) tick() error { return r.commit(fsm.Entry{Op: fsm.OpTick}) }

func (r *Reign) await(future raft.Future) error {
	if raftfix.Await(r.ctx, future) != nil {
		return control.ErrNotLeading
	}
	return nil
}

// Over reports whether the reign has ended.
func (r *Reign) Over() bool { return r.ctx.Err() != nil }

// Log commits an entry that has no arguments, and returns its position.
func (r *Reign) Log(op fsm.Op) (index uint64, err error) {
	future := r.propose(fsm.Entry{Op: op})
	if err := r.await(future); err != nil {
		return 0, err
	}
	return future.Index(), nil
}

func (r *Reign) every(interval time.Duration, duty func()) {
	for r.sleep(beat.Until(interval)) == nil {
		duty()
	}
}

func (r *Reign) sleep(d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-r.ctx.Done():
		return control.ErrNotLeading
	}
}
