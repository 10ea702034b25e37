package cluster

import (
	"github.com/hashicorp/raft"

	"holdfast/core/topics"
	"holdfast/fsm"
	"holdfast/fsm/batch"
)

// An audience implements replica.Audience for a node.
type audience struct {
	node    *Node
	self    batch.Origin      // set before Raft starts
	hurried map[string]uint64 // for each other member, the last entry that had something for it
}

// Hear passes over the node's earlier lives, so a replay of the log delivers nothing.
func (a *audience) Hear(at fsm.Position, origin batch.Origin, notice topics.Notice) {
	switch {
	case origin == a.self:
		a.node.hub.Hear(notice)
	case origin.Member != a.self.Member && a.hurried[origin.Member] != at.Index:
		a.hurried[origin.Member] = at.Index
		if m := a.node.member.Load(); m != nil {
			m.raft.TellCommitted(raft.ServerID(origin.Member), at.Index, at.Term)
		}
	}
}

func (a *audience) Skip() { a.node.hub.LoseAll() }
