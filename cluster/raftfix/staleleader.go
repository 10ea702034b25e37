package raftfix

import (
	"time"

	"github.com/hashicorp/raft"
)

// forgetSilentLeader precedes a request for a vote, which Raft refuses while it
// knows of a leader.
//
// A follower forgets a leader that falls silent, but a candidate never does. And a
// candidate can have one: after TimeoutNow it takes the appends of its term's winner
// without becoming a follower. If the winner dies then, the candidate refuses
// everyone for ever. To a candidate, another TimeoutNow only clears the leader.
func (r *Raft) forgetSilentLeader() {
	if leader, _ := r.LeaderWithID(); leader != "" && r.State() == raft.Candidate && time.Since(r.LastContact()) > r.config.ElectionTimeout {
		r.ask(r.ctx, raft.RPC{Command: r.timeoutNowRequest()})
	}
}
