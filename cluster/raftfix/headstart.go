package raftfix

import (
	"runtime"
	"slices"

	"github.com/hashicorp/raft"
)

// A headStartLog has idle followers sync a leader's new entries while the leader does.
//
// Raft replicates an entry only once it has stored it, so a commit waits for two
// syncs in a row. Here the append leaves first, and its answer is kept until Raft
// asks to send the same entries.
//
// Raft's main goroutine still waits for the leader's own sync, so until then it
// counts no acknowledgement, casts no vote and answers no other leader. If the
// node loses power meanwhile, followers may have entries that it lacks. That is
// safe, since it can lead again only in a later term.
//
// A configuration gets no head start, since it may be a removal, and nor does a learner:
// see removal.go and learner.go.
type headStartLog struct {
	raft.LogStore
	node *Raft
}

func (l headStartLog) StoreLogs(entries []*raft.Log) error {
	if term := entries[0].Term; l.node.leads(term) && !slices.ContainsFunc(entries, isConfiguration) {
		if l.node.transport.sendEarly(term, entries[:pieceLength(entries)]) {
			runtime.Gosched() // the senders run on this thread at once, rather than wait for another to wake
		}
	}
	return l.LogStore.StoreLogs(entries)
}

// An earlyAppend has been sent before Raft asked for it.
type earlyAppend struct {
	request  raft.AppendEntriesRequest
	response raft.AppendEntriesResponse
	err      error
	done     chan struct{}
}

func (t *transport) sendEarly(term uint64, entries []*raft.Log) (sent bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, f := range t.followers {
		if f.term == term && !t.node.isLearner(f.id) && f.sendEarly(entries) {
			sent = true
		}
	}
	return sent
}

func (f *follower) sendEarly(entries []*raft.Log) (sent bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.busy || f.early != nil || f.address == "" || f.match.index+1 != entries[0].Index {
		return false
	}
	address, early := f.address, &earlyAppend{done: make(chan struct{}), request: raft.AppendEntriesRequest{
		RPCHeader: f.header, Term: f.term, PrevLogEntry: f.match.index, PrevLogTerm: f.match.term,
		Entries: entries, LeaderCommitIndex: f.transport.node.CommitIndex(),
	}}
	f.early = early
	go func() {
		defer close(early.done)
		early.err = f.append(address, &early.request, &early.response)
	}()
	return true
}

// standsFor waits for the answer, and gives it to Raft if it is a yes to the start
// of Raft's request. Any other is dropped, and Raft's own append meets the same trouble.
func (e *earlyAppend) standsFor(request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) bool {
	if e == nil {
		return false
	}
	<-e.done
	if e.err != nil || !e.response.Success || request.PrevLogEntry != e.request.PrevLogEntry || len(request.Entries) < len(e.request.Entries) {
		return false
	}
	request.Entries, *response = request.Entries[:len(e.request.Entries)], e.response
	return true
}
