package leader

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"holdfast/cluster/beat"
	"holdfast/cluster/control"
	"holdfast/cluster/peer"
)

// Roster returns the members, once a majority has confirmed this leader.
func (r *Reign) Roster() (peer.Roster, error) {
	if err := r.confirmTerm(r.ctx, ""); err != nil {
		return peer.Roster{}, err
	}
	return r.roster(), nil
}

// Admit makes a node a learner. If it has the name of a member that does not
// answer, and is at that member's address, it takes that member's place: the
// member has lost its data folder.
func (r *Reign) Admit(applicant control.Applicant) error {
	name, addr := applicant.Name, applicant.PeerAddr
	ctx, cancel := context.WithTimeout(r.ctx, 3*r.Silence)
	defer cancel()
	gate, introduction, err := control.Visit(ctx, r.Network, addr)
	if err != nil {
		return fmt.Errorf("the leader cannot reach a node at peer address %s: %w", addr, err)
	}
	defer gate.Close()
	if err := r.checkRoom(name, introduction.Capacity); err != nil {
		return err
	}
	joiner := introduction.Self
	joiner.PeerAddr = addr

	r.changing.Lock()
	defer r.changing.Unlock()
	namesake, taken := r.roster().Named(name)
	switch {
	case joiner.ID.Name() != name:
		return fmt.Errorf("the node at %s is called %s, not %s", addr, joiner.ID.Name(), name)
	case introduction.Cluster != "" && introduction.Cluster != r.ClusterID:
		return fmt.Errorf("%s belongs to another cluster: start it with --standby on an empty data folder", name)
	case slices.Contains(r.Replica.Removed(), string(joiner.ID)):
		return fmt.Errorf("%s was removed from this cluster: start it again on an empty data folder", name)
	case taken && namesake.ID != joiner.ID:
		if len(r.Peers.Poll(r.ctx, []peer.Member{namesake}, r.Silence)) > 0 {
			return control.ErrNameTaken
		}
		if !r.isAt(joiner.ID, namesake.PeerAddr) {
			return fmt.Errorf("a member at %s is called %s too: if it is gone for good, remove it with RAFT LEAVE; else give the new node another --id", namesake.PeerAddr, name)
		}
	}
	invitation := control.Invitation{Cluster: r.ClusterID}
	for _, m := range r.roster().All() {
		invitation.Contacts = append(invitation.Contacts, m.PeerAddr)
	}
	enlistCtx, cancel := context.WithTimeout(r.ctx, 3*r.Silence)
	defer cancel()
	if _, err := control.Invoke(enlistCtx, gate, control.Enlist, invitation); err != nil {
		return fmt.Errorf("%s did not join: %w", name, err)
	}
	// Only now, since the calls for the namesake are what keeps an empty node from founding a cluster.
	if taken && namesake.ID != joiner.ID {
		if err := r.remove(namesake); err != nil {
			return err
		}
	}
	if namesake.ID != joiner.ID {
		r.Logger.Info("admitting a learner", "member", name, "addr", addr)
	}
	return r.record(joiner)
}

func (r *Reign) isAt(id peer.ID, addr string) bool {
	ctx, cancel := context.WithTimeout(r.ctx, r.Silence)
	defer cancel()
	gate, introduction, err := control.Visit(ctx, r.Network, addr)
	if err == nil {
		_ = gate.Close()
	}
	return introduction.Self.ID == id
}

// record adds a learner, or changes the addresses of a member; a voter stays one.
func (r *Reign) record(m peer.Member) error {
	return r.await(r.Raft.AddNonvoter(raft.ServerID(m.ID), m.Address(), 0, 0))
}

// Remove takes a member out of the cluster, if it is still in. The leader first
// hands over, and leaves its own removal to its successor.
func (r *Reign) Remove(id peer.ID) error {
	r.changing.Lock()
	defer r.changing.Unlock()
	m, found := r.roster().Find(id)
	if !found {
		// An earlier leader may have logged the removal and not committed it.
		return r.tick()
	}
	return r.remove(m)
}

func (r *Reign) remove(m peer.Member) error {
	rest := r.roster()
	rest.Voters = slices.DeleteFunc(rest.Voters, func(voter peer.Member) bool { return voter.ID == m.ID })
	if len(rest.Voters) == 0 {
		return fmt.Errorf("%s is the only voter, so it cannot leave", m.ID.Name())
	}
	if reachable := len(r.Peers.Poll(r.ctx, rest.Voters, r.Silence)); reachable < rest.Majority() {
		return fmt.Errorf("%s cannot leave: only %d of the %d voters that would remain are reachable, which is no majority",
			m.ID.Name(), reachable, len(rest.Voters))
	}
	if m.ID == r.self.ID {
		if err := r.HandOver(""); err != nil {
			return err
		}
		return control.ErrNotLeading
	}
	if err := r.confirmTerm(r.ctx, ""); err != nil {
		return err
	}
	r.Logger.Info("removing a member", "member", m.ID.Name())
	return r.await(r.Raft.RemoveServer(raft.ServerID(m.ID), 0, 0))
}

func (r *Reign) keepTendingMembers() {
	for !r.Over() {
		changed, committed, pause := r.Raft.Changed(), r.Raft.CommitIndex(), beat.Until(2*r.ElectionTimeout)
		if len(r.roster().Learners) > 0 {
			changed, pause = nil, r.ElectionTimeout/5 // a join that is repeated must not put a promotion off
		}
		select {
		case <-changed:
		case <-time.After(pause):
			r.tendMembers(committed)
		case <-r.ctx.Done():
		}
	}
}

// tendMembers gives a vote to each learner that has what was committed a moment
// ago, and records the addresses of members that have moved.
func (r *Reign) tendMembers(committed uint64) {
	if !r.changing.TryLock() {
		return
	}
	defer r.changing.Unlock()
	roster := r.roster()
	for _, m := range roster.Learners {
		if r.Raft.MatchIndex(raft.ServerID(m.ID)) >= committed && r.Peers.Health(m.ID).Failures == 0 {
			r.Logger.Info("a learner has caught up and becomes a voter", "member", m.ID.Name())
			_ = r.await(r.Raft.AddVoter(raft.ServerID(m.ID), m.Address(), 0, 0)) // or the next leader will
		}
	}
	for _, m := range roster.All() {
		if found := r.whereFound(m, roster); found != m {
			r.Logger.Info("a member has moved", "member", m.ID.Name(), "addr", found.ClientAddr, "peer-addr", found.PeerAddr)
			_ = r.record(found) // likewise
		}
	}
}

// whereFound returns m with its current addresses. A recorded peer address
// gives way only to one at which another member has reached it.
func (r *Reign) whereFound(m peer.Member, roster peer.Roster) peer.Member {
	if m.ID != r.self.ID {
		if health := r.Peers.Health(m.ID); health.Self.ID == m.ID && health.Failures == 0 {
			m.ClientAddr, m.PeerAddr = health.Self.ClientAddr, r.Network.WorkingAddr(m.ID)
		}
		return m
	}
	m.ClientAddr = r.self.ClientAddr
	reachedThere := func(other peer.Member) bool { return r.Peers.Health(other.ID).CallerAddr == r.self.PeerAddr }
	if all := roster.All(); len(all) == 1 || slices.ContainsFunc(all, reachedThere) {
		m.PeerAddr = r.self.PeerAddr
	}
	return m
}
