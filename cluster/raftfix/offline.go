package raftfix

import (
	"fmt"
	"io"

	"github.com/hashicorp/raft"
)

// The functions of this file work on the stores of a node whose Raft does not run.

// Replay gives a state machine all that the stores hold: the newest snapshot, and
// every entry that continues it, committed or not. It returns the last one's place,
// and writes nothing.
//
// RecoverCluster does the like, but replays a stale tail too, and deletes the log.
func Replay(logs raft.LogStore, snapshots raft.SnapshotStore, restore func(io.ReadCloser) error, apply func(*raft.Log) error) (index, term uint64, err error) {
	kept := &keptLog{LogStore: logs}
	if err := (&tailGuard{LogStore: kept}).open(snapshots); err != nil {
		return 0, 0, err
	}
	metas, err := snapshots.List()
	if err != nil {
		return 0, 0, err
	}
	if len(metas) > 0 {
		meta, body, err := snapshots.Open(metas[0].ID)
		if err != nil {
			return 0, 0, err
		}
		defer body.Close()
		if err := restore(body); err != nil {
			return 0, 0, err
		}
		index, term = meta.Index, meta.Term
	}
	last, err := logs.LastIndex()
	for err == nil && !kept.stale && index < last {
		var entry raft.Log
		if err := logs.GetLog(index+1, &entry); err != nil {
			return 0, 0, fmt.Errorf("cannot read log entry %d: %w", index+1, err)
		}
		if entry.Type == raft.LogCommand || entry.Type == raft.LogConfiguration {
			err = apply(&entry)
		}
		index, term = entry.Index, entry.Term
	}
	return index, term, err
}

// A keptLog only notes that a tailGuard would discard it.
type keptLog struct {
	raft.LogStore
	stale bool
}

func (l *keptLog) DeleteRange(_, _ uint64) error {
	l.stale = true
	return nil
}

// Vacant reports whether the stores hold just a snapshot without members.
func Vacant(logs raft.LogStore, snapshots raft.SnapshotStore) (bool, error) {
	metas, err := snapshots.List()
	if err != nil || len(metas) == 0 || len(metas[0].Configuration.Servers) > 0 {
		return false, err
	}
	last, err := logs.LastIndex()
	return last == 0, err
}

// Occupy gives vacant stores their first entry, which makes one server the cluster.
// No log ever has the entries before it, so every later member gets a snapshot.
func Occupy(logs raft.LogStore, stable raft.StableStore, snapshots raft.SnapshotStore, only raft.Server) error {
	metas, err := snapshots.List()
	if err != nil {
		return err
	}
	if err := stable.SetUint64(currentTermKey, metas[0].Term); err != nil {
		return fmt.Errorf("cannot store the Raft term: %w", err)
	}
	return logs.StoreLog(&raft.Log{
		Index: metas[0].Index + 1, Term: metas[0].Term, Type: raft.LogConfiguration,
		Data: raft.EncodeConfiguration(raft.Configuration{Servers: []raft.Server{only}}),
	})
}
