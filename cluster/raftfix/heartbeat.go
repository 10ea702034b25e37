package raftfix

import (
	"errors"
	"time"

	"github.com/hashicorp/raft"
)

var errStarting = errors.New("the node is starting")

// SetHeartbeatHandler declines Raft's fast path. That handles a heartbeat on the
// connection's goroutine, and so changes term and state under the main one, which
// may then write entries as the leader of a term that is another's.
func (*transport) SetHeartbeatHandler(func(raft.RPC)) {}

// receiveHeartbeat hands a heartbeat to Raft's main goroutine.
//
// While that is busy, with a slow sync or a snapshot, a heartbeat of the current
// term is answered here and changes nothing. Otherwise one slow moment of the
// followers' disks would cost the leader its lease.
func (r *Raft) receiveHeartbeat(rpc raft.RPC) {
	select {
	case <-r.started:
	default:
		rpc.Respond(nil, errStarting)
		return
	}
	select {
	case r.rpcs <- rpc:
	case <-time.After(r.config.ElectionTimeout / 10):
		term := r.CurrentTerm()
		switch {
		case r.Stalled():
			rpc.Respond(nil, errStalled)
		case rpc.Command.(*raft.AppendEntriesRequest).Term == term:
			rpc.Respond(&raft.AppendEntriesResponse{Term: term, LastLog: r.LastIndex(), Success: true}, nil)
		default:
			_ = r.deliver(r.ctx, rpc) // fails only at Close
		}
	}
}

func isHeartbeat(request *raft.AppendEntriesRequest) bool {
	return lastVouched(request) == 0 && request.LeaderCommitIndex == 0
}
