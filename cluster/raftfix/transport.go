package raftfix

import (
	"errors"
	"io"
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

// bulkTimeout limits an append, and each 256 KiB of a snapshot. It is a last
// resort: a peer's silence is noticed by its heartbeats.
const bulkTimeout = 10 * time.Second

// errDeposed refuses a call made for a term that this node no longer leads.
//
// Raft's replication goroutines outlive their term for a moment, and may read a
// log that the next leader is rewriting. A follower still in the old term would
// accept the mixture. The term changes before the log does, so a request is sound
// if the term still stands after it was built.
var errDeposed = errors.New("this node no longer leads in that term")

// transport is the sending side of a node. The embedded transport accepts all
// calls, and sends those that must be quick: heartbeats and votes.
type transport struct {
	*raft.NetworkTransport
	node      *Raft
	firstBeat time.Time

	bulk       *raft.NetworkTransport // sends appends and snapshots
	bulkStream *trackedStream

	mu        sync.Mutex // is taken before a follower's
	term      uint64     // of followers
	followers map[raft.ServerID]*follower
}

var _ raft.WithPreVote = (*transport)(nil)

func newTransport(node *Raft) *transport {
	config := node.config
	over := func(stream raft.StreamLayer, timeout time.Duration) *raft.NetworkTransport {
		return raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
			Stream: stream, Timeout: timeout, MaxPool: pooledConnections, Logger: quietLogger{config.Logger},
			MaxRPCsInFlight:         1, // no pipelining
			MsgpackUseNewTimeFormat: true,
		})
	}
	t := &transport{node: node, firstBeat: time.Now(), bulkStream: track(dialOnly{config.Stream, node.ctx.Done()}, config.callTimeout())}
	t.bulk = over(t.bulkStream, max(bulkTimeout, config.silence()))
	t.NetworkTransport = over(track(config.Stream, config.callTimeout()), config.callTimeout())
	t.NetworkTransport.SetHeartbeatHandler(node.receiveHeartbeat)
	return t
}

func (t *transport) Consumer() <-chan raft.RPC { return t.node.rpcs }

func (t *transport) Close() error { return errors.Join(t.bulk.Close(), t.NetworkTransport.Close()) }

func (t *transport) RequestVote(id raft.ServerID, address raft.ServerAddress,
	request *raft.RequestVoteRequest, response *raft.RequestVoteResponse,
) error {
	return t.overFreshConnection(func() error { return t.NetworkTransport.RequestVote(id, address, request, response) })
}

func (t *transport) RequestPreVote(id raft.ServerID, address raft.ServerAddress,
	request *raft.RequestPreVoteRequest, response *raft.RequestPreVoteResponse,
) error {
	return t.overFreshConnection(func() error { return t.NetworkTransport.RequestPreVote(id, address, request, response) })
}

func (t *transport) AppendEntries(id raft.ServerID, address raft.ServerAddress,
	request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse,
) error {
	f, err := t.follower(id, request.Term)
	switch {
	case err != nil:
		return err
	case isHeartbeat(request):
		return f.heartbeat(address, request, response)
	default:
		return f.replicate(address, request, response)
	}
}

func (t *transport) InstallSnapshot(id raft.ServerID, address raft.ServerAddress,
	request *raft.InstallSnapshotRequest, response *raft.InstallSnapshotResponse, body io.Reader,
) error {
	f, err := t.follower(id, request.Term)
	if err != nil {
		return err
	}
	return f.installPatiently(address, request, response, body)
}

func (t *transport) follower(id raft.ServerID, term uint64) (*follower, error) {
	if !t.node.leads(term) {
		return nil, errDeposed
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if term < t.term {
		return nil, errDeposed
	}
	if term > t.term {
		t.term, t.followers = term, map[raft.ServerID]*follower{}
	}
	if t.followers[id] == nil {
		t.followers[id] = &follower{transport: t, id: id, term: term, heardAt: time.Now(), awaited: make(chan struct{}, 1)}
	}
	return t.followers[id], nil
}

// MatchIndex returns how much of the log a follower has confirmed to this leader
// in its current term. It is zero on a node that does not lead.
func (r *Raft) MatchIndex(id raft.ServerID) uint64 {
	r.transport.mu.Lock()
	f := r.transport.followers[id]
	r.transport.mu.Unlock()
	if f == nil || !r.leads(f.term) {
		return 0
	}
	return f.matchIndex()
}
