package raftfix

import "github.com/hashicorp/raft"

// capCommit limits an append's commit index to the entries that it vouches for.
//
// Raft limits it to the end of the follower's log, so an append with few or no
// entries commits whatever an earlier leader left beyond them.
func capCommit(request *raft.AppendEntriesRequest) {
	request.LeaderCommitIndex = min(request.LeaderCommitIndex, lastVouched(request))
}

// lastVouched is how far a follower that accepts the append agrees with the leader.
func lastVouched(request *raft.AppendEntriesRequest) uint64 {
	return request.PrevLogEntry + uint64(len(request.Entries))
}
