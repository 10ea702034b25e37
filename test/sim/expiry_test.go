package sim_test

import (
	"testing"
	"time"

	"holdfast/cluster/clock"
	"holdfast/test/harness/nodetest"
	"holdfast/test/sim"
)

const (
	leaseTTL = time.Hour
	// downtime is long enough to tell a TTL that ran on from one that stood
	// still or began again.
	downtime = 2 * time.Second
	// A TTL may run early only by rounding. It may run late by the delay of the messages
	// that carry the time, and after a stop of all nodes by what their clocks may be off.
	earlyAtMost   = time.Millisecond
	lateRunning   = moment
	lateRestarted = clock.Tolerance + moment
)

// A lease is a key whose TTL began between two known moments.
type lease struct{ sent, acknowledged time.Time }

func takeLease(node *sim.Node) lease {
	sent := time.Now()
	node.Do("SET", "lease", "holder", "PX", ms(leaseTTL))
	return lease{sent, time.Now()}
}

func (l lease) expectOnTime(t testing.TB, node *sim.Node, lateAtMost time.Duration) {
	t.Helper()
	least := time.Since(l.acknowledged) - lateAtMost
	used := leaseTTL - time.Duration(node.Do("PTTL", "lease").Int)*time.Millisecond
	if most := time.Since(l.sent) + earlyAtMost; used < least || used > most {
		t.Fatalf("%s: %s of the TTL has run, want from %s to %s", node.ID, used, least, most)
	}
}

func TestTTLsRunOnThroughFailover(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		leader := c.Leader()
		lease := takeLease(leader)
		time.Sleep(downtime) // idle, so no log entry carries the time
		leader.Kill()
		leader = c.Leader()
		for _, node := range c.Running() {
			lease.expectOnTime(c, node, lateRunning)
		}

		const ttl = 500 * time.Millisecond
		keys, expiry := leader.Do("DBSIZE").Int, time.Now().Add(ttl)
		leader.Do("SET", "brief", "value", "PX", ms(ttl))
		leader.Do("RAFT", "TRANSFER")
		leader = c.Leader()
		time.Sleep(time.Until(expiry) - moment)
		nodetest.ExpectInt(c, leader, keys+1, "DBSIZE")
		time.Sleep(2 * moment)
		if left := leader.Status().Keys; left != keys { // a read would log the time itself
			c.Fatalf("there are %d keys, want the brief one to expire unread and leave %d", left, keys)
		}
		c.CheckDigests()
	})
}

func TestTTLsRunOnWhileEveryNodeIsDown(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		lease := takeLease(c.Nodes[0])
		c.Nodes[0].Do("SET", "brief", "value", "PX", "500")
		c.KillAll(c.Nodes...)
		time.Sleep(downtime)
		c.StartAll(c.Nodes...)
		for _, node := range c.Nodes {
			nodetest.ExpectInt(c, node, 0, "EXISTS", "brief")
			lease.expectOnTime(c, node, lateRestarted)
		}
		c.CheckDigests()
	})
}
