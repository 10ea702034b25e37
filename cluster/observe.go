package cluster

import (
	"context"
	"errors"
	"sync/atomic"

	"holdfast/cluster/api"
	"holdfast/cluster/peer"
	"holdfast/core"
	"holdfast/core/wire"
	"holdfast/fsm"
)

// Why a node is not ready. Anyone may be told these, so they name nothing.
var (
	errStopping   = errors.New("the node is stopping")
	errLoading    = errors.New("the node is loading its data, or has yet to join a cluster")
	errNoLeader   = errors.New("the node is not in touch with a leader and a majority")
	errCatchingUp = errors.New("the node is catching up with the leader")
)

// events counts what no part of a node counts for itself.
type events struct {
	elections, snapshotFailures atomic.Int64
	lastTerm                    atomic.Uint64 // in which it found a leader
}

func (e *events) foundLeader(term uint64) {
	if e.lastTerm.Swap(term) != term {
		e.elections.Add(1)
	}
}

// Activity returns what the node has done since it started. It never waits.
func (n *Node) Activity() api.Activity {
	return api.Activity{
		Commits: n.origin.Commits.Read(), BatchRuns: n.origin.BatchRuns.Read(), BatchBytes: n.origin.BatchBytes.Read(),
		Syncs:     n.log.Syncs.Read(),
		Snapshots: n.replica.Snapshots.Read(), SnapshotFailures: n.events.snapshotFailures.Load(), SnapshotLoads: n.replica.Loads.Load(),
		Elections: n.events.elections.Load(),
	}
}

// Refusal says why clients should use another node: api.ErrStopping, api.ErrLoading
// or api.ErrTryAgain. It is nil during an election that commands wait out. It never waits.
func (n *Node) Refusal() error {
	switch {
	case n.stopping.Load() || n.ctx.Err() != nil:
		return api.ErrStopping
	case n.loading() || n.Held() != nil:
		return api.ErrLoading
	}
	return n.origin.Refusal()
}

// Ready returns nil if the node has just answered a linearizable read, and its
// own replica has then applied all that the leader's log held. The read alone
// would not show that, since the leader answers it.
//
// Like any command, the read may outlast ctx.
func (n *Node) Ready(ctx context.Context) error {
	m, err := n.admitted()
	switch {
	case n.stopping.Load() || n.ctx.Err() != nil:
		return errStopping
	case err != nil || n.loading():
		return errLoading
	}
	leader := m.servedBy.Load()
	if leader == nil {
		return errNoLeader
	}
	if n.read() != nil {
		return errNoLeader
	}
	health, answered := m.peers.Poll(ctx, []peer.Member{*leader}, n.config.silence())[leader.ID]
	if !answered {
		return errNoLeader
	}
	if n.replica.AwaitApplied(ctx, health.LastIndex) != nil {
		return errCatchingUp
	}
	return nil
}

// read waits for a leader as a client's command does, and succeeds once a
// majority has confirmed one.
func (n *Node) read() error {
	_, err := n.Execute(api.Request{Commands: wire.AppendCommand(nil, wire.Command{Args: [][]byte{[]byte("time")}})})
	return err
}

// Locks describes the locks of this node's own replica. So it needs no leader,
// and is as far behind as the replica is.
func (n *Node) Locks(limits core.CensusLimits) (census core.LockCensus, err error) {
	var elapsedUs int64
	if m := n.member.Load(); m != nil {
		elapsedUs = m.clock.Now()
	}
	err = n.replica.View(func(m *fsm.Machine) error {
		census = m.LockCensus(elapsedUs, limits)
		return nil
	})
	for _, lock := range census.Listed {
		for i, waiter := range lock.NextInLine {
			lock.NextInLine[i].Origin = peer.ID(waiter.Origin).Name()
		}
	}
	return census, err
}
