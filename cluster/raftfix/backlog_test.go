package raftfix

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestReplayReadsLittleAhead(t *testing.T) {
	const entries, entryBytes = 600, 40 << 10
	trap(t, func(c *cluster) error {
		n, others := c.form("ab")
		for range entries {
			n.write(strings.Repeat("x", entryBytes))
		}
		others[0].stop()
		n.restart()
		release := n.tape.onApply.hold()
		others[0].restart()
		time.Sleep(20 * electionTimeout)
		queued := n.AppliedIndex()
		release()
		c.eventually("the replay", func() bool { return len(n.tape.String()) == entries*entryBytes })
		if queued >= entries {
			return fmt.Errorf("%d entries were in memory before the first had applied", queued)
		}
		return nil
	})
}

func TestReadingABatchNeverWaitsForThatBatch(t *testing.T) {
	b := backlog{node: &Raft{}, bytes: 2 * maxBacklogBytes}
	batch := uint64(b.node.config.appendEntries())
	for index := range batch + 1 {
		b.entries = append(b.entries, backlogEntry{index: index + 1})
	}
	if b.fullAt(batch) || !b.fullAt(batch+1) {
		t.Error("only the entry after the batch should wait")
	}
}
