package raftfix

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/raft"
)

// Campaign has a voter, which may be this node, start an election at once. Others
// vote in it even if they have a leader. Nil means only that the voter now stands
// for election, or leads already.
func (r *Raft) Campaign(server raft.Server) error {
	if server.ID == r.config.ID {
		return r.standForElection()
	}
	return r.transport.overFreshConnection(func() error {
		return r.transport.TimeoutNow(server.ID, server.Address, r.timeoutNowRequest(), new(raft.TimeoutNowResponse))
	})
}

// standForElection gives Raft a TimeoutNow if this node is a follower with a vote.
//
// Raft obeys in any state. A learner then raises everyone's term for an election
// that it cannot win, a leader steps down, and a candidate stops yielding to the
// leader of its term.
func (r *Raft) standForElection() error {
	if !r.isVoter(r.config.ID) {
		return raft.ErrNotVoter
	}
	if state := r.State(); state == raft.Leader || state == raft.Candidate {
		return nil
	}
	ctx, cancel := context.WithTimeout(r.ctx, r.config.callTimeout())
	defer cancel()
	err := r.ask(ctx, raft.RPC{Command: r.timeoutNowRequest()}).Error
	if errors.Is(err, context.Canceled) {
		return raft.ErrRaftShutdown
	}
	return err
}

func (r *Raft) timeoutNowRequest() *raft.TimeoutNowRequest {
	return &raft.TimeoutNowRequest{RPCHeader: raft.RPCHeader{
		ProtocolVersion: raft.ProtocolVersionMax, ID: []byte(r.config.ID), Addr: []byte(r.transport.LocalAddr()),
	}}
}

// campaignIfAlone spares the only voter the wait for a leader that cannot exist.
func (r *Raft) campaignIfAlone() {
	if !slices.ContainsFunc(r.GetConfiguration().Configuration().Servers, func(s raft.Server) bool {
		return s.Suffrage == raft.Voter && s.ID != r.config.ID
	}) {
		_ = r.standForElection() // Raft's timer remains behind it
	}
}
