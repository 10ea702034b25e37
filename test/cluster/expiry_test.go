package cluster

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"holdfast/test/harness"
)

const (
	leaseTTL = time.Hour
	// downtime is long enough to tell a TTL that ran on from one that stood
	// still or began again.
	downtime = 2 * time.Second
	// A TTL may run late by the delay of the messages that carry the time, but
	// early only by rounding.
	lateAtMost, earlyAtMost = downtime / 2, 50 * time.Millisecond
)

// A lease is a key whose TTL began between two known moments.
type lease struct{ sent, acknowledged time.Time }

func takeLease(node *harness.Node) lease {
	sent := time.Now()
	node.Do("SET", "lease", "holder", "PX", strconv.FormatInt(leaseTTL.Milliseconds(), 10))
	return lease{sent, time.Now()}
}

func (l lease) expectOnTime(t *testing.T, node *harness.Node) {
	t.Helper()
	least := time.Since(l.acknowledged) - lateAtMost
	used := leaseTTL - time.Duration(node.Do("PTTL", "lease").Int)*time.Millisecond
	if most := time.Since(l.sent) + earlyAtMost; used < least || used > most {
		t.Fatalf("%s: %s of the TTL has run, want from %s to %s", node.ID, used, least, most)
	}
}

func TestTTLsRunOnThroughFailover(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	leader := c.Leader()
	lease := takeLease(leader)
	time.Sleep(downtime) // idle, so no log entry carries the time
	leader.Kill()
	leader = c.Leader()
	for _, node := range c.Awake() {
		lease.expectOnTime(t, node)
	}

	leader.Do("SET", "brief", "value", "PX", "500")
	leader.Do("RAFT", "TRANSFER")
	harness.Eventually(t, "the key to expire unread", func() error {
		if keys := leader.Do("DBSIZE").Int; keys != 1 {
			return fmt.Errorf("there are %d keys", keys)
		}
		return nil
	})
	c.CheckDigests()
}

func TestTTLsRunOnWhileEveryNodeIsDown(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	lease := takeLease(c.Nodes[0])
	c.Nodes[0].Do("SET", "brief", "value", "PX", "500")
	harness.KillAll(c.Nodes...)
	time.Sleep(downtime)
	harness.StartAll(c.Nodes...)
	for _, node := range c.Nodes {
		expectInt(t, node, 0, "EXISTS", "brief")
		lease.expectOnTime(t, node)
	}
	c.CheckDigests()
}
