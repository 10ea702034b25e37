package raftfix

import (
	"time"

	"github.com/hashicorp/raft"
)

// holdBackUncommitted cuts an append to a learner down to its committed entries, and
// waits until it has one.
//
// A learner never stands for election, yet refuses its vote to a shorter log. A voter
// that has its promotion from an earlier leader needs that vote. If the learner alone
// had the latest leader's entries when that died, nobody could be elected.
func (f *follower) holdBackUncommitted(request *raft.AppendEntriesRequest) error {
	node := f.transport.node
	for len(request.Entries) > 0 && node.isLearner(f.id) {
		if committed := node.CommitIndex(); committed > request.PrevLogEntry {
			request.Entries = request.Entries[:min(committed, lastVouched(request))-request.PrevLogEntry]
			return nil
		}
		if time.Sleep(time.Millisecond); !node.leads(f.term) {
			return errDeposed
		}
	}
	return nil
}

func (r *Raft) isLearner(id raft.ServerID) bool {
	server, found := r.server(id)
	return found && server.Suffrage != raft.Voter
}
