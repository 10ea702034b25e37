package raftfix

import (
	"fmt"
	"io"
	"sync/atomic"

	"github.com/hashicorp/raft"
)

// position names a log entry.
type position struct{ index, term uint64 }

// tailGuard discards a log that the snapshot does not continue.
//
// Raft keeps the old log when it installs a snapshot. Entries in it that never
// committed make the node reject every append, give it a configuration that never
// was at its next start, and go to other nodes as history once it leads.
//
// The log goes in one step, after the snapshot is durable and before Raft
// compacts or appends. A crash before that step leaves a log that ends before the
// snapshot or contradicts its last entry, which the next start sees.
type tailGuard struct {
	raft.LogStore

	// restoring is the last entry of the snapshot that Raft will restore next.
	restoring atomic.Pointer[position]

	// Raft caches where its log ends, and only an append corrects that. If the
	// discarded log reached past the snapshot, Raft first reads the entry that the
	// append would replace, and gives up if there is none. So until the next append
	// there is a placeholder at this index, whose term of zero matches nothing.
	//
	// The stale cache is safe meanwhile: it describes a log that conflicts with
	// a committed entry, and such a log wins no election.
	placeholder atomic.Uint64
}

// open prepares the log for a start from the newest snapshot.
func (g *tailGuard) open(snapshots raft.SnapshotStore) error {
	metas, err := snapshots.List()
	if err != nil {
		return fmt.Errorf("cannot list the snapshots: %w", err)
	}
	var newest position
	if len(metas) > 0 {
		newest = position{metas[0].Index, metas[0].Term}
	}
	g.restoring.Store(&newest)
	return g.discardIfStale()
}

func (g *tailGuard) discardIfStale() error {
	snapshot := *g.restoring.Load()
	first, err := g.FirstIndex()
	if err != nil {
		return err
	}
	last, err := g.LastIndex()
	if err != nil {
		return err
	}
	switch {
	case last == 0 || first == snapshot.index+1:
		return nil
	case first > snapshot.index:
		return fmt.Errorf("the log begins at entry %d, but snapshots reach only to entry %d: a snapshot is missing", first, snapshot.index)
	case last >= snapshot.index:
		var entry raft.Log
		if err := g.LogStore.GetLog(snapshot.index, &entry); err != nil {
			return fmt.Errorf("cannot read log entry %d: %w", snapshot.index, err)
		}
		if entry.Term == snapshot.term {
			return nil
		}
	}
	return g.DeleteRange(first, last)
}

func (g *tailGuard) GetLog(index uint64, into *raft.Log) error {
	if index != 0 && index == g.placeholder.Load() {
		*into = raft.Log{Index: index, Type: raft.LogNoop}
		return nil
	}
	return g.LogStore.GetLog(index, into)
}

func (g *tailGuard) StoreLog(entry *raft.Log) error { return g.StoreLogs([]*raft.Log{entry}) }

func (g *tailGuard) StoreLogs(entries []*raft.Log) error {
	g.placeholder.Store(0)
	return g.LogStore.StoreLogs(entries)
}

// guardedFSM runs the guard at the end of a restore, while Raft's main goroutine waits.
type guardedFSM struct {
	raft.BatchingFSM
	log *tailGuard
}

func (f guardedFSM) Restore(source io.ReadCloser) error {
	if err := f.BatchingFSM.Restore(source); err != nil {
		return err
	}
	if err := f.log.discardIfStale(); err != nil {
		return err
	}
	last, err := f.log.LastIndex()
	if err == nil && last == 0 {
		f.log.placeholder.Store(f.log.restoring.Load().index + 1)
	}
	return err
}
