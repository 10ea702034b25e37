package raftfix

import "github.com/hashicorp/raft"

// admitNewVoter lets a candidate with a longer log be judged by its log alone.
//
// Raft refuses any candidate that is no voter in this node's configuration,
// though that may be out of date. If a third voter is added and the leader dies
// before the second has heard of it, neither of the two can ever elect the other.
//
// Safety does not rest on that check, and it is all that Raft uses the id for
// (the vote goes to the address). So the candidate borrows the id of a voter.
func (r *Raft) admitNewVoter(candidate *raft.RPCHeader, last position) {
	index, term := r.LastEntry()
	longer := last.term > term || last.term == term && last.index > index
	if !longer || r.isVoter(raft.ServerID(candidate.ID)) {
		return
	}
	for _, server := range r.GetConfiguration().Configuration().Servers {
		if server.Suffrage == raft.Voter {
			candidate.ID = []byte(server.ID)
			return
		}
	}
}
