package raftfix

import (
	"context"

	"github.com/hashicorp/raft"
)

// receive passes the calls of peers to Raft one at a time, mending them on the
// way. Heartbeats alone go around it.
func (r *Raft) receive() {
	calls := r.transport.NetworkTransport.Consumer()
	for {
		select {
		case rpc := <-calls:
			switch request := rpc.Command.(type) {
			case *raft.AppendEntriesRequest:
				r.mendAppend(request)
			case *raft.RequestPreVoteRequest:
				r.forgetSilentLeader()
				r.admitNewVoter(&request.RPCHeader, position{request.LastLogIndex, request.LastLogTerm})
			case *raft.RequestVoteRequest:
				r.forgetSilentLeader()
				r.admitNewVoter(&request.RPCHeader, position{request.LastLogIndex, request.LastLogTerm})
			case *raft.InstallSnapshotRequest:
				r.receiveSnapshot(rpc, request)
				continue
			case *raft.TimeoutNowRequest:
				rpc.Respond(&raft.TimeoutNowResponse{}, r.standForElection())
				continue
			}
			_ = r.deliver(r.ctx, rpc) // fails only at Close
		case <-r.ctx.Done():
			return
		}
	}
}

func (r *Raft) mendAppend(request *raft.AppendEntriesRequest) {
	capCommit(request)
	skipApplied(request, r.AppliedIndex())
}

func (r *Raft) deliver(ctx context.Context, rpc raft.RPC) error {
	select {
	case r.rpcs <- rpc:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// ask delivers a call and returns Raft's answer.
func (r *Raft) ask(ctx context.Context, rpc raft.RPC) raft.RPCResponse {
	answers := make(chan raft.RPCResponse, 1)
	rpc.RespChan = answers
	if err := r.deliver(ctx, rpc); err != nil {
		return raft.RPCResponse{Error: err}
	}
	select {
	case answer := <-answers:
		return answer
	case <-ctx.Done():
		return raft.RPCResponse{Error: ctx.Err()}
	}
}
