package cluster

import (
	"context"
	"errors"
	"io"
	"time"

	"holdfast/cluster/api"
	"holdfast/cluster/backup"
	"holdfast/cluster/control"
)

var errBackupCrowded = errors.New("the backup was given up, since this node ran short of memory keeping what was changed meanwhile: " +
	"take it over a faster link, while less is written, or from a node with more memory")

// Backup returns this node's state, once that has every write that was
// acknowledged before the call.
func (n *Node) Backup(ctx context.Context) (api.Backup, error) {
	m, err := n.admitted()
	if err != nil {
		return nil, err
	}
	// An entry that commits now follows all those writes, and dates the backup too.
	index, err := askLeader(ctx, m, control.Tick, control.None{}, api.ErrTryAgain)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*n.config.silence())
	defer cancel()
	if n.replica.AwaitApplied(ctx, index) != nil {
		return nil, api.ErrLoading
	}
	state := n.replica.Freeze()
	if state == nil {
		return nil, api.ErrLoading
	}
	header := backup.Header{Cluster: n.dir.Identity().Cluster, Time: time.UnixMicro(state.Now().WallUs())}
	return func(to *io.PipeWriter) error {
		defer n.replica.WhenCrowded(func() { to.CloseWithError(errBackupCrowded) })()
		return backup.Write(to, header, state.Write)
	}, nil
}
