package raftfix

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/hashicorp/raft"
)

// Compact takes a snapshot and deletes the log that it covers, except for the
// last keepEntries entries. Having nothing new is no error. If ctx ends first, a
// snapshot that has begun goes on.
func (r *Raft) Compact(ctx context.Context, keepEntries uint64) error {
	for {
		if err := r.takeSnapshotTurn(ctx); err != nil {
			return err
		}
		err := Await(ctx, futureFunc(func() error {
			defer r.endSnapshotTurn()
			return r.snapshot(keepEntries)
		}))
		if errors.Is(err, raft.ErrNothingNewToSnapshot) {
			return nil
		}
		// That is Raft's word for a committed configuration that has yet to apply.
		if err == nil || !strings.HasPrefix(err.Error(), "cannot take snapshot now") {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func (r *Raft) snapshot(keepEntries uint64) error {
	config := r.ReloadableConfig()
	config.TrailingLogs = keepEntries
	if err := r.ReloadConfig(config); err != nil {
		return err
	}
	return r.Snapshot().Error()
}

// takeSnapshotTurn keeps taking a snapshot and installing one apart.
//
// Raft lets them overlap, and believes whichever ends last. If that is the older,
// the node no longer knows the entry that its log follows.
func (r *Raft) takeSnapshotTurn(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case r.snapshotTurn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *Raft) endSnapshotTurn() { <-r.snapshotTurn }

type futureFunc func() error

func (f futureFunc) Error() error { return f() }
