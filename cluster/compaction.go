package cluster

import (
	"context"
	"time"

	"holdfast/cluster/beat"
)

// compactAsNeeded takes a snapshot when replaying the log since the last would take
// about as long as loading the data. So a restart takes a time in proportion to the
// data, and snapshots cost a constant share of the writing whatever the size.
func (m *member) compactAsNeeded() {
	minLogBytes := m.config.Host.SnapshotLogBytes
	// Some log stays, so that a follower that is a little behind does not need the snapshot.
	trailingBytes := uint64(minLogBytes / 4)
	// A snapshot would slow the replay after a start, and cover only a part of it.
	if m.replica.AwaitApplied(m.ctx, m.raft.LastIndex()) != nil {
		return
	}
	// Members that differ here do not all write their snapshots at once.
	slack := 1 + float64(m.config.Host.Random()%50)/100
	for sleep(m.ctx, beat.Until(m.config.ElectionTimeout)) {
		progress := m.replica.Progress()
		if float64(progress.LogBytes) < slack*float64(minLogBytes) || float64(progress.ReplayBytes()) < slack*float64(progress.MemoryBytes) {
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
