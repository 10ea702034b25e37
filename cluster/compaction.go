package cluster

import (
	"context"
	"math/rand/v2"
	"time"

	"holdfast/cluster/beat"
	"holdfast/cluster/hook"
)

// A snapshot is due when replaying the log since the last would take about as long
// as loading the data. So a restart takes a time in proportion to the data, and
// snapshots cost a constant share of the writing whatever the size.
const (
	minLogBytes = 64 << 20 / hook.SnapshotDivisor
	// trailingBytes of log stay, so that a follower that is a little behind
	// does not need the snapshot.
	trailingBytes = 16 << 20 / hook.SnapshotDivisor
)

func (m *member) compactAsNeeded() {
	// A snapshot would slow the replay after a start, and cover only a part of it.
	if m.replica.AwaitApplied(m.ctx, m.raft.LastIndex()) != nil {
		return
	}
	// Members that differ here do not all write their snapshots at once.
	slack := 1 + rand.Float64()/2 //nolint:gosec // needs no secrecy
	for sleep(m.ctx, beat.Until(m.config.ElectionTimeout)) {
		progress := m.replica.Progress()
		if float64(progress.LogBytes) < slack*minLogBytes || float64(progress.ReplayBytes()) < slack*float64(progress.MemoryBytes) {
			continue
		}
		if err := m.compact(m.ctx, progress.LogEntries*trailingBytes/uint64(progress.LogBytes)); err != nil && m.ctx.Err() == nil {
			m.events.snapshotFailures.Add(1)
			m.config.Logger.Error("cannot take a snapshot, so the log keeps growing", "cause", err)
			sleep(m.ctx, 10*time.Second)
		}
	}
}

func (m *member) compact(ctx context.Context, trailingEntries uint64) error {
	m.compacting.Lock()
	defer m.compacting.Unlock()
	return m.raft.Compact(ctx, trailingEntries)
}
