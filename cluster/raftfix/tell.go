package raftfix

import "github.com/hashicorp/raft"

// Raft tells a follower of a commit only with the next append, which an idle
// leader sends after CommitTimeout. So where that matters, an empty append goes
// around Raft. Its loss is harmless, and its answer of no interest.

// commitNews is what a follower is to be told, under its lock.
type commitNews struct {
	owed    position
	told    uint64 // the highest commit index that it was sent
	telling bool
}

// TellCommitted lets a follower know that an entry is committed, as soon as it has
// that entry. It does not block, and does nothing on a node that does not lead.
func (r *Raft) TellCommitted(id raft.ServerID, index, term uint64) {
	f, err := r.transport.follower(id, r.CurrentTerm())
	if err != nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.news.owed = position{index, term}
	if index > f.match.index {
		f.endRest()
	}
	f.tellIfDue()
}

// tellLatest is for a follower to which no append is on its way. It needs its lock.
func (f *follower) tellLatest() {
	if !f.busy && f.early == nil && f.news.owed.index < f.match.index && f.match.index <= f.transport.node.CommitIndex() {
		f.news.owed = f.match
	}
	f.tellIfDue()
}

// tellIfDue needs the follower's lock. One append is under way at a time.
func (f *follower) tellIfDue() {
	news, node := &f.news, f.transport.node
	if news.telling || news.owed.index <= news.told || news.owed.index > f.match.index || f.address == "" {
		return
	}
	news.telling, news.told = true, news.owed.index
	address, request := f.address, &raft.AppendEntriesRequest{
		RPCHeader: f.header, Term: f.term,
		PrevLogEntry: news.owed.index, PrevLogTerm: news.owed.term, LeaderCommitIndex: news.owed.index,
	}
	go func() {
		if node.leads(f.term) {
			_ = f.send(address, request, new(raft.AppendEntriesResponse)) // Raft's next append tells it too
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		news.telling = false
		f.tellIfDue()
	}()
}
