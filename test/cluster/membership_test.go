package cluster

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"holdfast/cluster/datadir"
	"holdfast/test/harness"
	"holdfast/test/harness/nodetest"
)

func TestLoneNodeGrowsToThree(t *testing.T) {
	t.Parallel()
	c := harness.New(t)
	first := c.Add()
	harness.StartAll(first)
	load := nodetest.StartCounting(t, first)
	for range 2 {
		c.Add("--join", first.PeerAddr, "--cluster-secret-file", filepath.Join(first.Dir, "cluster.secret"))
	}
	harness.StartAll(c.Nodes[1:]...)
	c.AwaitVoters(c.Nodes...)
	load.Finish(c.Nodes[1])

	first.Kill()
	nodetest.ExpectInt(t, c.Leader(), 1, "EXISTS", nodetest.CounterKey)
	harness.StartAll(first) // still without a flag that speaks of a cluster
	c.AwaitVoters(c.Nodes...)
	c.CheckDigests()
}

func expectRemoved(t *testing.T, node *harness.Node) {
	t.Helper()
	status := node.Wait()
	lines := strings.Split(strings.TrimSpace(node.Output()), "\n")
	if last := lines[len(lines)-1]; status != 0 || !strings.Contains(last, "removed") || !strings.Contains(last, "--join") {
		t.Fatalf("%s exited with %d and %q; want 0 and how to rejoin", node.ID, status, last)
	}
}

func TestRemovedNodeStaysOutUntilItJoinsAfresh(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3)
	removed := c.Followers()[0]
	others := c.Except(removed)
	others[0].Do("SET", "key", "value")
	nodetest.ExpectText(t, removed, "OK", "RAFT", "LEAVE")
	expectRemoved(t, removed)
	removed.Launch()
	expectRemoved(t, removed)
	c.AwaitVoters(others...)

	removed.Wipe()
	removed.Flags = []string{"--cluster-secret", harness.Secret, "--join", others[0].PeerAddr}
	harness.StartAll(removed)
	c.AwaitVoters(c.Nodes...)
	nodetest.ExpectText(t, removed, "value", "GET", "key")
	c.CheckDigests()
}

func TestAJoinerRemovedBeforeItHasALogLearnsOfIt(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3)
	leader := c.Leader()
	// With --standby, no flag tells it where the members are.
	joiner, blank := c.Add("--cluster-secret", harness.Secret, "--standby"), c.Add("--cluster-secret", harness.Secret, "--standby")
	joiner.Start()
	leader.Do("RAFT", "JOIN", joiner.ID, joiner.PeerAddr)
	joiner.Kill()
	leader.Do("RAFT", "LEAVE", joiner.ID)
	blank.Start()
	blank.Stop()
	for _, name := range []string{datadir.BoltFile, datadir.JournalFile} { // as if nothing had reached it
		if err := os.Rename(filepath.Join(blank.Dir, name), filepath.Join(joiner.Dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	joiner.Launch()
	expectRemoved(t, joiner)
}
