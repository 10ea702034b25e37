package raftfix

import (
	"io"
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

// A follower is a peer as its leader sees it during one term. The methods in
// this file make one attempt each.
type follower struct {
	transport *transport
	id        raft.ServerID
	term      uint64
	answered  signal // a heartbeat

	mu      sync.Mutex
	heardAt time.Time // the last answer to a heartbeat
	match   uint64
	news    commitNews
}

// heartbeat also ends transfers to a peer that has fallen silent, whose own
// deadlines have to allow for slow disks and large snapshots.
func (f *follower) heartbeat(address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	t := f.transport
	if t.node.Stalled() {
		return errStalled
	}
	err := t.NetworkTransport.AppendEntries(f.id, address, request, response)
	f.mu.Lock()
	defer f.mu.Unlock()
	if err == nil {
		f.heardAt = time.Now()
		f.answered.raise()
	} else if time.Since(f.heardAt) > t.node.config.silence() {
		t.bulkStream.hangUp(address)
	}
	return err
}

func (f *follower) append(address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	err := f.send(address, request, response)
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
	err := f.transport.bulk.InstallSnapshot(f.id, address, request, response, body)
	if err == nil && response.Success {
		f.confirm(request.LastLogIndex)
	}
	return err
}

func (f *follower) confirm(index uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.match = max(f.match, index)
}

func (f *follower) matchIndex() uint64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.match
}
