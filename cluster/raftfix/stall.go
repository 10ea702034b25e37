package raftfix

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

// stallTimeouts is how many election timeouts a write may take.
const stallTimeouts = 4

var errStalled = errors.New("a write to the disk hangs")

// Stalled reports whether a write to the log or the stable store has hung for
// several election timeouts.
//
// Raft sends heartbeats from other goroutines than the one that writes, so a
// leader that can commit nothing would keep its followers for ever. A stalled node
// sends and confirms no heartbeats, and sends no appends.
func (r *Raft) Stalled() bool { return r.disk.stalled() }

// A diskWatch knows when the writes under way began.
type diskWatch struct {
	limit time.Duration
	mu    sync.Mutex
	began []time.Time // oldest first
}

func (w *diskWatch) begin() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	w.began = append(w.began, now)
	return now
}

func (w *diskWatch) end(began time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.IndexFunc(w.began, began.Equal)
	w.began = slices.Delete(w.began, i, i+1)
}

func (w *diskWatch) stalled() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.began) > 0 && time.Since(w.began[0]) > w.limit
}

type watchedLog struct {
	raft.LogStore
	watch *diskWatch
}

func (l watchedLog) StoreLog(entry *raft.Log) error { return l.StoreLogs([]*raft.Log{entry}) }

func (l watchedLog) StoreLogs(entries []*raft.Log) error {
	defer l.watch.end(l.watch.begin())
	return l.LogStore.StoreLogs(entries)
}

func (l watchedLog) DeleteRange(first, last uint64) error {
	defer l.watch.end(l.watch.begin())
	return l.LogStore.DeleteRange(first, last)
}

type watchedStable struct {
	raft.StableStore
	watch *diskWatch
}

func (s watchedStable) Set(key, value []byte) error {
	defer s.watch.end(s.watch.begin())
	return s.StableStore.Set(key, value)
}

func (s watchedStable) SetUint64(key []byte, value uint64) error {
	defer s.watch.end(s.watch.begin())
	return s.StableStore.SetUint64(key, value)
}
