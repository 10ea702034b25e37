package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/raft"
	"golang.org/x/sync/errgroup"

	"holdfast/cluster/api"
	"holdfast/cluster/control"
	"holdfast/cluster/peer"
)

// Status returns what the node knows of itself. It never waits.
func (n *Node) Status() api.Status {
	progress := n.replica.Progress()
	status := api.Status{
		ID: n.self.ID.Name(), ClusterID: n.dir.Identity().Cluster, Loading: n.loading(),
		AppliedIndex: progress.Applied.Index, SnapshotIndex: progress.SnapshotIndex,
		ElectionTimeout: n.config.ElectionTimeout, MemoryBytes: progress.MemoryBytes, Counts: progress.Counts,
		MaxMemoryBytes: progress.MaxMemoryBytes, SmallestVoterBytes: progress.Capacity.NodeBytes,
	}
	m, err := n.admitted()
	if err != nil {
		return status
	}
	roster := m.roster()
	leader, _ := m.leader()
	status.Role, status.Leader, status.Voters = roleOf(n.self.ID, roster, leader.ID), leader.ID.Name(), len(roster.Voters)
	if m.raft.State() == raft.Candidate {
		status.Role = api.Candidate
	}
	status.Serving = m.servedBy.Load() != nil && !status.Loading
	status.Listed = m.latestNaming().ID != ""
	status.Term, status.LastIndex, status.CommitIndex = m.raft.CurrentTerm(), m.raft.LastIndex(), m.raft.CommitIndex()
	return status
}

// Roster returns the node's id, and the latest members that it knows of. It never waits.
func (n *Node) Roster() (self peer.ID, roster peer.Roster) {
	if m := n.member.Load(); m != nil {
		roster = m.roster()
	}
	return n.self.ID, roster
}

func roleOf(id peer.ID, roster peer.Roster, leader peer.ID) api.Role {
	switch {
	case id == leader:
		return api.Leader
	case roster.IsVoter(id):
		return api.Follower
	default:
		return api.Learner
	}
}

// Members asks every member how it is. It works without a leader too.
func (n *Node) Members(ctx context.Context) ([]api.Member, error) {
	m, err := n.admitted()
	if err != nil {
		return nil, err
	}
	timeout := 2 * n.config.ElectionTimeout
	roster := m.roster()
	if leader := m.servedBy.Load(); leader != nil {
		askCtx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		if latest, err := control.Call(askCtx, m.peers, *leader, control.Roster, control.None{}); err == nil {
			roster = latest
		}
	}
	answers := m.peers.Poll(ctx, roster.All(), timeout)
	leader, _ := m.leader()
	if _, reachable := answers[leader.ID]; !reachable {
		leader.ID = ""
	}
	var longest uint64
	for _, health := range answers {
		longest = max(longest, health.LastIndex)
	}
	var members []api.Member
	for _, other := range roster.All() {
		health, reachable := answers[other.ID]
		if !reachable {
			health = m.peers.Health(other.ID)
		}
		members = append(members, api.Member{
			ID: other.ID.Name(), Role: roleOf(other.ID, roster, leader.ID), Addr: other.ClientAddr, PeerAddr: other.PeerAddr,
			Reachable: reachable, Lag: longest - min(health.LastIndex, longest),
		})
	}
	slices.SortFunc(members, func(a, b api.Member) int { return cmp.Compare(a.ID, b.ID) })
	return members, nil
}

// Digests returns a hash of each reachable member's state, all at one position
// in the log.
func (n *Node) Digests(ctx context.Context) ([]api.Digest, error) {
	m, err := n.admitted()
	if err != nil {
		return nil, err
	}
	// A member that is catching up may skip the position with a snapshot.
	digests, err := m.digests(ctx)
	if errors.Is(err, control.ErrNoDigest) {
		return m.digests(ctx)
	}
	return digests, err
}

func (m *member) digests(ctx context.Context) ([]api.Digest, error) {
	roster, err := askLeader(ctx, m, control.Roster, control.None{}, api.ErrTryAgain)
	if err != nil {
		return nil, err
	}
	members := roster.All()
	reachable := m.peers.Poll(ctx, members, 2*m.config.ElectionTimeout)
	index, err := askLeader(ctx, m, control.Mark, control.None{}, api.ErrTryAgain)
	if err != nil {
		return nil, err
	}
	digests := make([]api.Digest, len(members))
	var calls errgroup.Group
	for i, other := range members {
		if _, ok := reachable[other.ID]; !ok {
			continue
		}
		calls.Go(func() error {
			hash, err := control.Call(ctx, m.peers, other, control.Digest, index)
			digests[i] = api.Digest{ID: other.ID.Name(), Hash: hash}
			if control.Refused(err) {
				return fmt.Errorf("%s has no digest for log position %d: %w", other.ID.Name(), index, err)
			}
			return nil // else it has become unreachable
		})
	}
	if err := calls.Wait(); err != nil {
		return nil, err
	}
	digests = slices.DeleteFunc(digests, func(d api.Digest) bool { return d.Hash == "" })
	slices.SortFunc(digests, func(a, b api.Digest) int { return cmp.Compare(a.ID, b.ID) })
	return digests, ctx.Err()
}
