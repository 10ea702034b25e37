package raftfix

import (
	"errors"
	"io"
	"time"

	"github.com/hashicorp/raft"
)

var errSenderSilent = errors.New("the leader stopped sending")

// receiveSnapshot returns once Raft has finished with a snapshot from the leader.
func (r *Raft) receiveSnapshot(rpc raft.RPC, request *raft.InstallSnapshotRequest) {
	body := relay(rpc.Reader, r.config.silence())
	answer := r.installIfNeeded(request, body)
	go func() {
		body.finish() // the connection reads its next call once it has an answer
		rpc.RespChan <- answer
	}()
}

// installIfNeeded installs a snapshot only if this node lacks its last entry.
//
// Raft installs whatever it is sent. A late or repeated snapshot takes the state
// machine back, and makes the node forget configurations that it has acknowledged.
// So the snapshot is first put to Raft as an empty append after that entry.
func (r *Raft) installIfNeeded(request *raft.InstallSnapshotRequest, body io.Reader) raft.RPCResponse {
	if err := r.takeSnapshotTurn(r.ctx); err != nil {
		return raft.RPCResponse{Error: err}
	}
	defer r.endSnapshotTurn()

	probe := &raft.AppendEntriesRequest{
		RPCHeader: request.RPCHeader, Term: request.Term,
		PrevLogEntry: request.LastLogIndex, PrevLogTerm: request.LastLogTerm, LeaderCommitIndex: request.LastLogIndex,
	}
	r.mendAppend(probe)
	answer := r.ask(r.ctx, raft.RPC{Command: probe})
	if answer.Error != nil {
		return answer
	}
	if verdict := answer.Response.(*raft.AppendEntriesResponse); verdict.Success || verdict.Term > request.Term {
		return raft.RPCResponse{Response: &raft.InstallSnapshotResponse{Term: verdict.Term, Success: verdict.Success}}
	}
	r.log.restoring.Store(&position{request.LastLogIndex, request.LastLogTerm})
	return r.ask(r.ctx, raft.RPC{Command: request, Reader: body})
}

// A relayedBody fails when its source falls silent.
//
// Raft reads a snapshot on its main goroutine with no deadline. If the leader
// vanishes meanwhile, the node neither votes nor follows until TCP gives up.
type relayedBody struct {
	*io.PipeReader
	drained chan struct{}
}

func relay(source io.Reader, silence time.Duration) relayedBody {
	reader, writer := io.Pipe()
	body := relayedBody{reader, make(chan struct{})}
	go func() {
		defer close(body.drained)
		alarm := time.AfterFunc(silence, func() { writer.CloseWithError(errSenderSilent) })
		buffer := make([]byte, 256<<10)
		for {
			n, err := source.Read(buffer)
			alarm.Stop()
			_, _ = writer.Write(buffer[:n]) // what nobody wants must still leave the connection
			if err != nil {
				writer.CloseWithError(err)
				return
			}
			alarm.Reset(silence)
		}
	}()
	return body
}

// finish discards the rest of the source, and returns at its end.
func (b relayedBody) finish() {
	_ = b.Close() // never fails
	<-b.drained
}
