package raftfix

import (
	"slices"

	"github.com/hashicorp/raft"
)

// isUncommittedRemoval reports whether an entry removes this follower, and may yet
// be undone. Such an entry is kept from it.
//
// A node that has its own removal does not stand for election, and does not vote
// for a shorter log. If the leader died when only that node had the entry, the
// others could need a vote that it would never give.
func (f *follower) isUncommittedRemoval(entry *raft.Log) bool {
	return isConfiguration(entry) && entry.Term == f.term && entry.Index > f.transport.node.CommitIndex() &&
		!slices.ContainsFunc(raft.DecodeConfiguration(entry.Data).Servers, func(s raft.Server) bool { return s.ID == f.id })
}
