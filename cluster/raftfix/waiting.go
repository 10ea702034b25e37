package raftfix

import (
	"errors"
	"io"
	"time"

	"github.com/hashicorp/raft"
)

// Raft doubles its pause after each failed append or snapshot, up to 10 s, and
// a heartbeat that gets through does not end the pause. So Raft is not told of
// failures: the call waits until the follower answers a heartbeat, and tries again.

// maxSnapshotPause limits the pause between snapshots to a follower that
// answers but cannot install them.
const maxSnapshotPause = time.Second

var (
	errPeerRemoved      = errors.New("the peer has left the cluster")
	errSnapshotReplaced = errors.New("there is a newer snapshot")
)

// appendPatiently takes over an append whose first attempt ended with err, or
// was rejected in a way that makes Raft back off.
func (f *follower) appendPatiently(request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse, err error) error {
	for err != nil || needsBackoff(request, response) {
		address, gone := f.awaitAnswer()
		if gone != nil {
			return gone
		}
		if err == nil {
			response.NoRetryBackoff = true // that wait was the pause
		} else {
			err = f.append(address, request, response)
		}
	}
	return nil
}

func needsBackoff(request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) bool {
	return !response.Success && !response.NoRetryBackoff && response.Term <= request.Term
}

func (f *follower) installPatiently(address raft.ServerAddress, request *raft.InstallSnapshotRequest,
	response *raft.InstallSnapshotResponse, body io.Reader,
) error {
	node := f.transport.node
	err := f.install(address, request, response, body)
	for pause := time.Duration(0); err != nil || !response.Success && response.Term <= request.Term; {
		if pause == 0 && err != nil && node.leads(f.term) && !errors.Is(err, errUnreachable) {
			node.config.Logger.Warn("cannot send a snapshot, and will keep trying", "peer", f.id, "error", err)
		}
		select {
		case <-time.After(pause):
		case <-node.ctx.Done():
		}
		pause = min(2*pause+10*time.Millisecond, maxSnapshotPause)
		if address, err = f.awaitAnswer(); err != nil {
			return err
		}
		again, unavailable := reopen(node.config.Snapshots, request.LastLogIndex)
		if unavailable != nil {
			return unavailable
		}
		err = f.install(address, request, response, again)
		_ = again.Close() // it was only read
	}
	return nil
}

func reopen(snapshots raft.SnapshotStore, index uint64) (io.ReadCloser, error) {
	metas, err := snapshots.List()
	if err != nil {
		return nil, err
	}
	if len(metas) == 0 || metas[0].Index != index {
		return nil, errSnapshotReplaced
	}
	_, body, err := snapshots.Open(metas[0].ID)
	return body, err
}

// awaitAnswer returns the follower's address when it next answers a heartbeat,
// or an error when there is no more reason to reach it.
func (f *follower) awaitAnswer() (raft.ServerAddress, error) {
	node := f.transport.node
	answered := f.answered.next()
	for heard := false; ; {
		changed := node.Changed()
		if !node.leads(f.term) {
			return "", errDeposed
		}
		server, found := node.server(f.id)
		if !found {
			return "", errPeerRemoved
		}
		if heard {
			return server.Address, nil
		}
		select {
		case <-answered:
			heard = true
		case <-changed:
		case <-time.After(node.config.ElectionTimeout): // to look at the configuration
		case <-node.ctx.Done():
		}
	}
}
