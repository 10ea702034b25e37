package raftfix

import (
	"slices"
	"sync"

	"github.com/hashicorp/raft"
)

// maxBacklogBytes is how far Raft may read ahead of the state machine, unless one batch is larger.
const maxBacklogBytes = 8 << 20

// A backlog is the committed entries that Raft has read and the state machine has yet to apply.
//
// Raft queues up to 128 batches of them, whatever their size. So a node that
// replays its log, or catches up, would hold most of the log in memory. Here
// Raft's read of the next entry waits instead, as it does when that queue is full.
type backlog struct {
	node    *Raft
	applied signal

	mu      sync.Mutex
	next    uint64 // the entry after the last one read
	done    uint64 // the last one applied
	entries []backlogEntry
	bytes   int
}

type backlogEntry struct {
	index uint64
	bytes int
}

// admit waits for room, if the entry is the next on its way to the state machine.
func (b *backlog) admit(entry *raft.Log) {
	for full := b.add(entry); full; {
		applied := b.applied.next()
		if full = b.fullAt(entry.Index); full {
			select {
			case <-applied:
			case <-b.node.ctx.Done():
				return
			}
		}
	}
}

// add reports false for the reads of replication, which seldom come in that order.
func (b *backlog) add(entry *raft.Log) (large bool) {
	select {
	case <-b.node.started: // Raft's goroutines run before NewRaft returns
	default:
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if entry.Index != max(b.next, b.node.AppliedIndex()+1) || entry.Index > b.node.CommitIndex() {
		return false
	}
	if b.next = entry.Index + 1; entry.Type == raft.LogCommand && entry.Index > b.done {
		b.entries = append(b.entries, backlogEntry{entry.Index, len(entry.Data)})
		b.bytes += len(entry.Data)
	}
	return b.bytes > maxBacklogBytes
}

// fullAt needs more than a batch up to the entry, since Raft hands none over until
// it has read all of it. Later entries, which replication may have read, do not count.
func (b *backlog) fullAt(index uint64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	batch := b.node.config.appendEntries()
	return b.bytes > maxBacklogBytes && len(b.entries) > batch && b.entries[batch].index <= index
}

func (b *backlog) release(upTo uint64) {
	b.mu.Lock()
	count := 0
	for ; count < len(b.entries) && b.entries[count].index <= upTo; count++ {
		b.bytes -= b.entries[count].bytes
	}
	b.done, b.entries = upTo, slices.Delete(b.entries, 0, count)
	b.mu.Unlock()
	if count > 0 {
		b.applied.raise()
	}
}

type pacedLog struct {
	raft.LogStore
	backlog *backlog
}

func (l pacedLog) GetLog(index uint64, into *raft.Log) error {
	err := l.LogStore.GetLog(index, into)
	if err == nil {
		l.backlog.admit(into)
	}
	return err
}

type pacingFSM struct {
	raft.BatchingFSM
	backlog *backlog
}

func (f pacingFSM) ApplyBatch(entries []*raft.Log) []any {
	defer f.backlog.release(entries[len(entries)-1].Index)
	return f.BatchingFSM.ApplyBatch(entries)
}
