package cluster

import (
	"cmp"
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"holdfast/cluster/control"
	"holdfast/cluster/peer"
)

// replaceLostLeaders starts an election as soon as a majority has lost the
// leader, where Raft would wait out two random timers. Only speed depends on
// this: it is an ordinary election, and Raft's timers remain behind it.
func (m *member) replaceLostLeaders() {
	var campaignedIn uint64
	var backoff time.Duration
	// Nodes that start together hear of each other first, or several might stand.
	sleep(m.ctx, min(m.pulse(), control.MaxRetryInterval))
	for {
		failed, wait := m.peers.Failed(), m.pulse()/2
		if term := m.raft.CurrentTerm(); term == campaignedIn || !m.lostLeader() {
			backoff, wait = 0, m.watchLeader()
		} else if m.shouldCampaign(term) {
			campaignedIn = term
			_ = m.raft.Campaign(m.self.Voter())
		} else { // the others may be about to notice
			backoff = min(2*backoff+time.Millisecond, m.pulse())
			wait = backoff
		}
		select {
		case <-failed:
		case <-time.After(wait):
		case <-m.ctx.Done():
			return
		}
	}
}

// watchLeader returns when to look again. A leader that Raft has not heard for a
// while is probed, since it may be this node's Raft that is busy.
func (m *member) watchLeader() time.Duration {
	patience := m.config.ElectionTimeout * 2 / 3
	leader, known := m.leader()
	if !known || leader.ID == m.self.ID {
		return patience
	}
	if left := patience - time.Since(m.raft.LastContact()); left > 0 {
		return left
	}
	m.peers.Suspect(leader.ID)
	return m.pulse() / 4
}

// lostLeader reports whether this node finds its leader broken off, silent or
// stuck, or has seen neither a leader nor an election since it started.
func (m *member) lostLeader() bool {
	leader, known := m.leader()
	if !known {
		return m.raft.State() == raft.Follower && m.raft.CurrentTerm() == m.firstTerm
	}
	if leader.ID == m.self.ID {
		return false
	}
	health := m.peers.Health(leader.ID)
	return health.Failures > 0 || health.Stalled || m.silent(leader.ID)
}

func (m *member) silent(leader peer.ID) bool {
	return min(time.Since(m.peers.Health(leader).HeardAt), time.Since(m.raft.LastContact())) > m.config.ElectionTimeout
}

// shouldCampaign reports whether a majority has lost the leader of that term,
// and this node is the one among them to stand: that with the longest log.
func (m *member) shouldCampaign(term uint64) bool {
	leader, _ := m.leader()
	roster := m.roster()
	majority := roster.Majority()
	voters := slices.DeleteFunc(roster.Voters, func(voter peer.Member) bool {
		if voter.ID == leader.ID {
			return m.silent(leader.ID) // else it gets a last chance: its link may only have been reset
		}
		return m.peers.Health(voter.ID).Dead()
	})
	var bereft []control.Report
	for _, health := range m.peers.Poll(m.ctx, voters, m.pulse()) {
		if health.Reigning && health.Term >= term {
			return false
		}
		if health.LostLeader && health.Term == term {
			bereft = append(bereft, health.Report)
		}
	}
	return len(bereft) >= majority && m.raft.CurrentTerm() == term && slices.MaxFunc(bereft, compareCandidates).Self.ID == m.self.ID
}

func compareCandidates(a, b control.Report) int {
	switch logs := cmp.Or(cmp.Compare(a.LastTerm, b.LastTerm), cmp.Compare(a.LastIndex, b.LastIndex)); {
	case logs != 0:
		return logs
	case a.Replaying == b.Replaying:
		return cmp.Compare(b.Self.ID, a.Self.ID)
	case a.Replaying: // it would keep every client waiting
		return -1
	default:
		return 1
	}
}
