package raftfix

import (
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
)

// A follower is a peer as its leader sees it during one term.
type follower struct {
	transport *transport
	id        raft.ServerID
	term      uint64
	answered  signal        // a heartbeat
	awaited   chan struct{} // ends a rest
	hangUps   atomic.Int32  // in a row, on appends that got no answer

	mu      sync.Mutex
	heardAt time.Time // the last answer to a heartbeat
	match   position
	spare   bool // a majority had match before this follower
	busy    bool // with an append of Raft's
	early   *earlyAppend
	news    commitNews

	// These are from an append that it has accepted, for those that go around Raft.
	address raft.ServerAddress
	header  raft.RPCHeader
}

// replicate carries out an append of Raft's.
func (f *follower) replicate(address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) (err error) {
	if slices.ContainsFunc(request.Entries, f.isUncommittedRemoval) {
		return errPeerRemoved
	}
	if err := f.holdBackUncommitted(request); err != nil {
		return err
	}
	early := f.occupy()
	defer f.vacate()
	if !early.standsFor(request, response) {
		err = f.appendInPieces(address, request, response)
	}
	f.restIfSpare(request)
	return err
}

// occupy keeps early appends away until vacate, and hands over the last, if there is one.
func (f *follower) occupy() (early *earlyAppend) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.busy, early, f.early = true, f.early, nil
	return early
}

func (f *follower) vacate() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.busy = false
}

// heartbeat also ends transfers to a peer that has fallen silent, whose own
// deadlines have to allow for slow disks and large snapshots.
func (f *follower) heartbeat(address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	t := f.transport
	switch f.awaitBeat(); {
	case !t.node.leads(f.term):
		return errDeposed
	case t.node.Stalled():
		return errStalled
	}
	err := t.NetworkTransport.AppendEntries(f.id, address, request, response)
	f.mu.Lock()
	defer f.mu.Unlock()
	if err == nil {
		f.heardAt = time.Now()
		f.answered.raise()
		f.tellLatest()
		return nil
	}
	f.news.told = 0 // it may have restarted
	if time.Since(f.heardAt) > t.node.config.silence() {
		t.bulkStream.hangUp(address)
	}
	return err
}

func (f *follower) append(address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	err := f.sendOrHangUp(address, request, response)
	if err == nil && response.Success {
		f.accepted(address, request)
	}
	return err
}

func (f *follower) send(address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	if f.transport.node.Stalled() {
		return errStalled
	}
	return f.transport.overFreshConnection(func() error { return f.transport.bulk.AppendEntries(f.id, address, request, response) })
}

func (f *follower) install(address raft.ServerAddress, request *raft.InstallSnapshotRequest,
	response *raft.InstallSnapshotResponse, body io.Reader,
) error {
	f.transport.bulk.CloseStreams() // a pooled connection may have gone silent
	err := f.transport.bulk.InstallSnapshot(f.id, address, request, response, body)
	if err == nil && response.Success {
		f.confirm(position{request.LastLogIndex, request.LastLogTerm})
	}
	return err
}

// accepted notes an append that has succeeded.
func (f *follower) accepted(address raft.ServerAddress, request *raft.AppendEntriesRequest) {
	last := position{request.PrevLogEntry, request.PrevLogTerm}
	if n := len(request.Entries); n > 0 {
		last = position{request.Entries[n-1].Index, request.Entries[n-1].Term}
	}
	f.confirm(last)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.address, f.header = address, request.RPCHeader
	f.news.told = max(f.news.told, min(request.LeaderCommitIndex, last.index))
	f.tellIfDue()
}

// confirm takes the followers in turn, so that they cannot all find each other quicker.
func (f *follower) confirm(last position) {
	f.transport.mu.Lock()
	defer f.transport.mu.Unlock()
	spare := f.transport.majorityHas(last.index)
	f.mu.Lock()
	defer f.mu.Unlock()
	if last.index > f.match.index {
		f.match, f.spare = last, spare
	}
}

func (f *follower) matchIndex() uint64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.match.index
}
