// Package leader is what a node does while Raft has it lead: it proposes
// batches, answers reads, keeps cluster time, and changes the membership.
//
// All of that belongs to a Reign, which lasts for one term at most. Ending it
// ends every session and duty at once, so nothing has to notice for itself that
// the node no longer leads.
package leader

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"holdfast/cluster/beat"
	"holdfast/cluster/clock"
	"holdfast/cluster/control"
	"holdfast/cluster/peer"
	"holdfast/cluster/raftfix"
	"holdfast/cluster/replica"
	"holdfast/cluster/sleeplock"
	"holdfast/core"
)

// Config is the parts of a node that its leadership works with.
type Config struct {
	ClusterID       string
	Raft            *raftfix.Raft
	Replica         *replica.Replica
	Clock           *clock.Clock
	WallTime        func() time.Time
	Random          func() uint64
	Network         *peer.Network
	Peers           *control.Peers
	ElectionTimeout time.Duration
	Silence         time.Duration // after which a member counts as gone
	Capacity        core.Capacity // of this node
	Logger          hclog.Logger
}

// A Seat begins and ends a node's reigns as Raft's state changes.
type Seat struct {
	Config
	ctx  context.Context
	self peer.Member

	// sessionsMu spans reigns, so that a late Attach of one that has ended cannot
	// displace a subscription of the next.
	sessionsMu sync.Mutex

	mu      sync.Mutex
	current *Reign
	// turns makes one member's batches enter the log one after the other, even
	// across sessions and reigns: a stray part would discard the batch it cuts into.
	turns map[peer.ID]*sleeplock.Mutex
	// largeTurn does the same for all large batches, whose parts every node keeps until the last.
	largeTurn sleeplock.Mutex
}

// NewSeat returns a Seat whose reigns end with ctx at the latest.
func NewSeat(ctx context.Context, config Config) *Seat {
	return &Seat{Config: config, ctx: ctx, self: config.Network.Self(), turns: map[peer.ID]*sleeplock.Mutex{}}
}

// Run follows Raft's state until the Seat's context ends.
func (s *Seat) Run() {
	for {
		changed := s.Raft.Changed()
		s.update()
		select {
		case <-changed:
		case <-time.After(beat.Until(s.ElectionTimeout)): // a hung disk announces nothing
		case <-s.ctx.Done():
			return
		}
	}
}

// Reign returns the current reign once it serves, or control.ErrNotLeading.
func (s *Seat) Reign(ctx context.Context) (*Reign, error) {
	r := s.update()
	if r == nil {
		return nil, control.ErrNotLeading
	}
	select {
	case <-r.serving:
		return r, nil
	case <-r.ctx.Done():
		return nil, control.ErrNotLeading
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Serving reports whether the node leads, and its clock is the cluster's.
func (s *Seat) Serving() bool {
	r := s.update()
	if r == nil {
		return false
	}
	select {
	case <-r.serving:
		return true
	default:
		return false
	}
}

func (s *Seat) update() *Reign {
	s.mu.Lock()
	defer s.mu.Unlock()
	term := s.Raft.CurrentTerm()
	leading := s.Raft.State() == raft.Leader && s.Raft.CurrentTerm() == term && !s.Raft.Stalled() && s.ctx.Err() == nil
	if r := s.current; r != nil && (!leading || r.term != term || r.Over()) {
		r.end()
		s.current = nil
	}
	if leading && s.current == nil {
		s.current = s.begin(term)
	}
	return s.current
}

func (s *Seat) turn(id peer.ID) *sleeplock.Mutex {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turns[id] == nil {
		s.turns[id] = new(sleeplock.Mutex)
	}
	return s.turns[id]
}

func (s *Seat) roster() peer.Roster { return peer.RosterOf(s.Raft.Raft) }
