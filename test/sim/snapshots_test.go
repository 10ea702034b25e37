package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"holdfast/test/harness/nodetest"
	"holdfast/test/sim"
)

// compactLogs writes every type, and then has the nodes drop those entries from
// their logs: whoever lacks them needs a snapshot.
func compactLogs(c *sim.Cluster, nodes ...*sim.Node) {
	c.Helper()
	const entriesKeptAtMost = 128
	for _, command := range []string{
		"SET string value EX 3600", "HSET hash field value", "RPUSH list a b c", "SADD set a b c", "ZADD zset 1 a 2 b",
	} {
		nodes[0].Do(strings.Fields(command)...)
	}
	conn := nodes[0].Dial()
	for i := range 2 * entriesKeptAtMost {
		if _, err := conn.Do(c.Context(), "SET", fmt.Sprint("key:", i), "value"); err != nil {
			c.Fatal(err)
		}
	}
	written := c.Leader().Status().AppliedIndex
	for _, node := range nodes {
		node.AwaitApplied(written)
	}
	for _, node := range nodes { // only now, or one that lags would be sent a snapshot
		node.Do("RAFT", "SNAPSHOT")
	}
}

// expectInstalledSnapshot is for a node that was never asked to take one, and
// has far too little log to take one by itself.
func expectInstalledSnapshot(t testing.TB, node *sim.Node) {
	t.Helper()
	if node.InfoInt("raft", "raft_snapshot_index") == 0 {
		t.Fatalf("%s caught up without a snapshot", node.ID)
	}
}

func TestJoiningNodeCatchesUpFromASnapshot(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		compactLogs(c, c.Nodes...)
		load := nodetest.StartCounting(c, c.Nodes...)
		joined := c.Join(c.Followers()[0])
		c.AwaitVoters(c.Nodes...)
		load.Finish(joined)
		c.CheckDigests()
		expectInstalledSnapshot(c, joined)

		joined.Kill()
		c.StartAll(joined) // --join is harmless now
		joined.Do("RAFT", "TRANSFER", joined.ID)
		nodetest.ExpectText(c, joined, "value", "HGET", "hash", "field") // only a leader reads its own replica
		c.AwaitVoters(c.Nodes...)
	})
}

func TestReturningNodeCatchesUpFromASnapshot(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		absent := c.Followers()[0]
		absent.Kill()
		compactLogs(c, c.Running()...)
		c.StartAll(absent)
		nodetest.ExpectInt(c, absent, 1, "INCR", "after")
		c.CheckDigests()
		expectInstalledSnapshot(c, absent)
	})
}
