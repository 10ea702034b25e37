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
