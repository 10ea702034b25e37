package cluster

import (
	"context"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"holdfast/cluster/beat"
	"holdfast/cluster/clock"
	"holdfast/cluster/control"
	"holdfast/cluster/forward"
	"holdfast/cluster/leader"
	"holdfast/cluster/peer"
	"holdfast/cluster/raftfix"
	"holdfast/cluster/sleeplock"
	"holdfast/fsm"
	"holdfast/fsm/batch"
)

// A member is the part of a node that exists once it has a cluster and runs Raft.
type member struct {
	*Node
	raft  *raftfix.Raft
	clock clock.Clock
	peers *control.Peers
	seat  *leader.Seat

	firstTerm  uint64                      // in which it started
	servedBy   atomic.Pointer[peer.Member] // the leader with which it has a session
	naming     naming
	compacting sleeplock.Mutex
}

func (n *Node) startMember() (*member, error) {
	identity := n.dir.Identity()
	var founders []raft.Server
	for _, address := range identity.Founders {
		founders = append(founders, peer.Parse(raft.ServerAddress(address)).Voter())
	}
	r, err := raftfix.Start(raftfix.Config{
		// Raft's timers stand behind replaceLostLeaders. If one fired first, its
		// candidate would be turned down, and sit out the election that can succeed.
		ID: raft.ServerID(n.self.ID), ElectionTimeout: n.config.ElectionTimeout * 3 / 2,
		FSM: n.replica, Logs: n.log, Stable: n.log, Snapshots: n.snapshots,
		Stream: n.network.RaftStream(), Founders: founders, Logger: n.config.Logger.Named("raft"),
		AppendEntries: int(n.config.Capacity.NodeBytes / 64 / fsm.MaxPartBytes),
	})
	if err != nil {
		return nil, err
	}
	m := &member{Node: n, raft: r, firstTerm: r.CurrentTerm()}
	m.peers = control.New(control.Config{
		Network: n.network, Logger: n.config.Logger,
		Interval: n.config.ElectionTimeout, RetryInterval: m.pulse(), Silence: n.config.silence(),
		Heard: m.hear,
	})
	m.seat = leader.NewSeat(n.ctx, leader.Config{
		ClusterID: identity.Cluster, Raft: r, Replica: n.replica, Clock: &m.clock, Network: n.network, Peers: m.peers,
		ElectionTimeout: n.config.ElectionTimeout, Silence: n.config.silence(), Logger: n.config.Logger,
		Capacity: n.config.Capacity, WallTime: n.config.Host.WallTime, Random: n.config.Host.Random,
	})
	n.network.Handle(peer.Control, serveCalls(control.MemberService, service{m}))
	n.network.Handle(peer.Term, m.seat.ServeTerm)
	n.network.Handle(peer.Forward, m.serveForward)
	return m, nil
}

// run returns when the node stops.
func (m *member) run() {
	m.tasks.Go(m.seat.Run)
	m.tasks.Go(m.watchRoster)
	m.tasks.Go(m.compactAsNeeded)
	m.tasks.Go(m.applyUntilPromoted)
	if !m.awaitAdmission() {
		return
	}
	m.joined.Store(true)
	m.tasks.Go(m.replaceLostLeaders)
	m.tasks.Go(m.seekMovedMembers)
	m.stayAttached()
}

// pulse is the pace at which a member tries again while something is amiss.
func (m *member) pulse() time.Duration { return m.config.ElectionTimeout / 4 }

func (m *member) roster() peer.Roster { return peer.RosterOf(m.raft.Raft) }

// leader returns the leader that Raft knows of.
func (m *member) leader() (leader peer.Member, known bool) {
	address, _ := m.raft.LeaderWithID()
	return peer.Parse(address), address != ""
}

// awaitAdmission returns true once the node is in its own configuration.
func (m *member) awaitAdmission() bool {
	for !m.roster().Has(m.self.ID) {
		if !sleep(m.ctx, 5*time.Millisecond) {
			return false
		}
	}
	return true
}

// applyUntilPromoted has a joiner apply again while no leader speaks to it. Its leader
// may have failed before logging its admission, or before that committed; only a vote
// proves that it did. Applying also tells it if it has been removed meanwhile.
func (m *member) applyUntilPromoted() {
	for sleep(m.ctx, m.config.silence()) && !m.roster().IsVoter(m.self.ID) {
		if _, known := m.leader(); known {
			continue
		}
		for _, addr := range slices.Concat(m.contacts(), m.seeds(), m.dir.Identity().Contacts) {
			if m.applyAt(addr) == nil {
				break
			}
		}
	}
}

func (m *member) watchRoster() {
	dropped := 0
	for {
		changed := m.raft.Changed()
		m.peers.Watch(m.ctx, m.roster().All())
		removed := m.replica.Removed()
		if slices.Contains(removed, string(m.self.ID)) {
			m.noteRemoved()
		}
		for ; dropped < len(removed); dropped++ {
			m.network.Drop(peer.ID(removed[dropped])) // it is told why when it dials again
		}
		select {
		case <-changed:
		case <-time.After(beat.Until(2 * m.config.ElectionTimeout)): // for a change that has not committed, or came in a snapshot
		case <-m.ctx.Done():
			return
		}
	}
}

func (m *member) hear(health control.Health) {
	m.followClock(health)
	m.learnNaming(health.Service.Naming)
}

func (m *member) followClock(health control.Health) {
	if health.Reigning && health.Term >= m.raft.CurrentTerm() && m.raft.State() != raft.Leader {
		m.clock.Follow(health.Clock, health.RoundTrip)
	}
}

func (m *member) serveForward(conn net.Conn, from peer.ID) {
	forward.Serve(m.ctx, conn, m.config.silence(), func(ctx context.Context, boot uint64, to batch.Receiver) (forward.Session, error) {
		return m.seat.Attach(ctx, batch.Origin{Member: string(from), Boot: boot}, to)
	})
}
