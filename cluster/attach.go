package cluster

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"holdfast/cluster/api"
	"holdfast/cluster/forward"
	"holdfast/cluster/origin"
	"holdfast/cluster/peer"
	"holdfast/fsm"
	"holdfast/fsm/batch"
)

// A session is the origin's way to a leader, in this process or another.
type session interface {
	origin.Session
	Done() <-chan struct{}
	HeardAt() time.Time
}

// stayAttached keeps the origin supplied with a session until the node stops,
// and has it give up when there has been no leader for too long.
func (m *member) stayAttached() {
	defer m.giveUp(api.ErrStopping)
	for leaderless := time.Duration(0); m.ctx.Err() == nil; {
		ctx, cancel := context.WithCancel(m.ctx)
		if s, leader := m.findSession(ctx, leaderless); s != nil {
			m.config.Logger.Info("serving", "leader", leader.ID.Name(), "term", m.raft.CurrentTerm())
			m.events.foundLeader(m.raft.CurrentTerm())
			m.origin.Attach(s)
			m.servedBy.Store(&leader)
			m.hold.end()
			m.tasks.Go(m.confirmUsersOnce)
			<-s.Done()
			m.servedBy.Store(nil)
			m.origin.Detach()
			m.peers.Suspect(leader.ID)
			// A link is closed after that much silence; the rest was this node's own pause.
			leaderless = min(time.Since(s.HeardAt()), m.config.silence())
		}
		cancel()
	}
}

// findSession returns a session that ends with ctx, or nil if ctx ends first.
func (m *member) findSession(ctx context.Context, leaderless time.Duration) (session, peer.Member) {
	var queued atomic.Bool
	impatience, found := context.WithCancel(ctx)
	done := make(chan struct{})
	defer func() { found(); <-done }()
	go func() {
		defer close(done)
		m.giveUpInTime(impatience, leaderless, &queued)
	}()

	for pause := time.Millisecond; ; pause = min(2*pause, m.pulse()) {
		changed := m.raft.Changed()
		if leader, known := m.leader(); known {
			s, err := m.attach(ctx, leader, &queued)
			if err == nil {
				return s, leader
			}
			if errors.Is(err, fsm.ErrOldBoot) {
				m.fail(origin.ErrForgetful)
			}
		}
		select {
		case <-changed:
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, peer.Member{}
		}
	}
}

// giveUpInTime counts only time in which this node ran, and could have found a
// leader. One that has been reached, and is still replaying its log, is slow
// work: commands wait for that however long it takes.
func (m *member) giveUpInTime(ctx context.Context, leaderless time.Duration, queued *atomic.Bool) {
	step := m.pulse() / 2
	for leaderless < m.config.patience() || queued.Load() {
		began := time.Now()
		if !sleep(ctx, step) {
			return
		}
		leaderless += min(time.Since(began), 4*step)
	}
	m.config.Logger.Warn("no leader is reachable, so commands are refused")
	m.giveUp(api.ErrTryAgain)
}

// giveUp fails the commands that wait for a leader, and ends the subscriptions,
// whose silence would otherwise pass for an absence of messages.
func (m *member) giveUp(refusal error) {
	m.origin.GiveUp(refusal)
	m.hub.LoseAll()
}

// attach opens a session, which ends if another leader appears. It sets queued
// while the leader has been reached and has yet to answer.
func (m *member) attach(ctx context.Context, leader peer.Member, queued *atomic.Bool) (_ session, err error) {
	ctx, cancel := context.WithCancel(ctx)
	go m.cancelWhenReplaced(ctx, cancel, leader.ID)
	defer func() {
		if queued.Store(false); err != nil {
			cancel()
		}
	}()
	boot := m.dir.Identity().Boots
	if leader.ID == m.self.ID {
		queued.Store(true)
		return m.seat.Attach(ctx, batch.Origin{Member: string(m.self.ID), Boot: boot}, m.origin)
	}
	conn, err := m.network.Dial(ctx, leader, peer.Forward)
	if err != nil {
		return nil, err
	}
	queued.Store(true)
	client := forward.NewClient(ctx, conn, m.config.silence(), m.raft.CurrentTerm)
	if err := client.Attach(boot, m.origin); err != nil {
		return nil, err
	}
	return client, m.learnTime(ctx, leader)
}

var errNoTime = errors.New("the leader has not told this node the time")

// learnTime starts the clock before the node serves. If the leader died first, its
// heir would find no clock running, conclude that all nodes had been down, and evict every client.
func (m *member) learnTime(ctx context.Context, leader peer.Member) error {
	if m.clock.Now() != 0 {
		m.peers.Suspect(leader.ID) // the probe brings it in step, and need not be waited for
		return nil
	}
	m.peers.Poll(ctx, []peer.Member{leader}, m.config.silence())
	if m.clock.Now() == 0 {
		return errNoTime
	}
	return nil
}

func (m *member) cancelWhenReplaced(ctx context.Context, cancel context.CancelFunc, id peer.ID) {
	defer cancel()
	for {
		changed := m.raft.Changed()
		if leader, known := m.leader(); known && leader.ID != id {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}
