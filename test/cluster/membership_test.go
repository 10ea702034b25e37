package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"holdfast/cluster/datadir"
	"holdfast/test/harness"
)

// compactLogs writes every type, and then has the nodes drop those entries from
// their logs: whoever lacks them needs a snapshot.
func compactLogs(t *testing.T, nodes ...*harness.Node) {
	t.Helper()
	const entriesKeptAtMost = 128
	for _, command := range []string{
		"SET string value EX 3600", "HSET hash field value", "RPUSH list a b c", "SADD set a b c", "ZADD zset 1 a 2 b",
	} {
		nodes[0].Do(strings.Fields(command)...)
	}
	conn := nodes[0].Dial()
	for i := range 2 * entriesKeptAtMost {
		if _, err := conn.Do(t.Context(), "SET", fmt.Sprint("key:", i), "value"); err != nil {
			t.Fatal(err)
		}
	}
	var written int64 // by the leader, whichever that is
	for _, node := range nodes {
		written = max(written, node.InfoInt("raft", "raft_applied_index"))
	}
	for _, node := range nodes {
		harness.Eventually(t, node.ID+" to apply the writes", func() error {
			if applied := node.InfoInt("raft", "raft_applied_index"); applied < written {
				return fmt.Errorf("it is at %d of %d", applied, written)
			}
			return nil
		})
	}
	for _, node := range nodes { // only now, or one that lags would be sent a snapshot
		node.Do("RAFT", "SNAPSHOT")
	}
}

// expectInstalledSnapshot is for a node that was never asked to take one, and
// has far too little log to take one by itself.
func expectInstalledSnapshot(t *testing.T, node *harness.Node) {
	t.Helper()
	if node.InfoInt("raft", "raft_snapshot_index") == 0 {
		t.Fatalf("%s caught up without a snapshot", node.ID)
	}
}

func TestJoiningNodeCatchesUpFromASnapshot(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	compactLogs(t, c.Nodes...)
	load := startCounting(t, c.Nodes...)
	joined := c.Join(c.Followers()[0])
	c.AwaitVoters(c.Nodes...)
	load.finish(joined)
	c.CheckDigests()
	expectInstalledSnapshot(t, joined)

	joined.Kill()
	harness.StartAll(joined) // --join is harmless now
	joined.Do("RAFT", "TRANSFER", joined.ID)
	expectText(t, joined, "value", "HGET", "hash", "field") // only a leader reads its own replica
	c.AwaitVoters(c.Nodes...)
}

func TestReturningNodeCatchesUpFromASnapshot(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	absent := c.Followers()[0]
	absent.Kill()
	compactLogs(t, c.Awake()...)
	harness.StartAll(absent)
	expectInt(t, absent, 1, "INCR", "after")
	c.CheckDigests()
	expectInstalledSnapshot(t, absent)
}

func TestEveryFounderIsReplacedUnderLoad(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	compactLogs(t, c.Nodes...)
	load := startCounting(t, c.Nodes...)
	for _, founder := range slices.Clone(c.Nodes) {
		successor := c.Join(founder)
		c.AwaitVoters(c.Awake()...)
		load.addClients(successor)
		load.stopClients(founder)
		successor.Do("RAFT", "LEAVE", founder.ID)
		expectRemoved(t, founder)
		c.AwaitVoters(c.Awake()...)
		load.awaitProgress()
	}
	successors := c.Awake()
	load.finish(successors[0])
	c.CheckDigests()

	// Their --join flags name only nodes that have gone.
	harness.KillAll(successors...)
	harness.StartAll(successors...)
	expectText(t, successors[2], "value", "GET", "string")
	c.CheckDigests()
}

func TestLoneNodeGrowsToThree(t *testing.T) {
	t.Parallel()
	c := harness.New(t)
	first := c.Add(timing)
	harness.StartAll(first)
	load := startCounting(t, first)
	for range 2 {
		c.Add(timing, "--join", first.PeerAddr, "--cluster-secret-file", filepath.Join(first.Dir, "cluster.secret"))
	}
	harness.StartAll(c.Nodes[1:]...)
	c.AwaitVoters(c.Nodes...)
	load.finish(c.Nodes[1])

	first.Kill()
	expectInt(t, c.Leader(), 1, "EXISTS", counterKey)
	harness.StartAll(first) // still without a flag that speaks of a cluster
	c.AwaitVoters(c.Nodes...)
	c.CheckDigests()
}

func TestWipedNodeReturnsWithItsOldFlags(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	wiped := c.Leader()
	others := c.Except(wiped)
	load := startCounting(t, others...)
	wiped.Kill()
	wiped.Wipe()
	harness.StartAll(wiped)
	c.AwaitVoters(c.Nodes...)
	load.finish(wiped)
	c.CheckDigests()

	others[0].Kill() // now its vote is needed
	expectInt(t, c.Leader(), 1, "INCR", "after")
}

// A write is on two nodes. One of them loses its disk while the other is down.
// If the wiped node could vote, it would elect the third, which lacks the write.
func TestWipedNodeDoesNotVoteAsItsOldSelf(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	lagging, wiped, keeper := c.Nodes[0], c.Nodes[1], c.Nodes[2]
	lagging.Kill()
	c.Leader().Do("SET", "key", "acknowledged")
	harness.KillAll(wiped, keeper)
	wiped.Wipe()
	wiped.Start()
	lagging.Start()
	for range 2 {
		if reply, err := lagging.Try("GET", "key"); err == nil {
			t.Fatalf("GET = %s with one real member of three", reply)
		}
	}
	harness.StartAll(keeper)
	c.AwaitVoters(c.Nodes...)
	expectText(t, wiped, "acknowledged", "GET", "key")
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
	c := harness.Start(t, 3, timing)
	removed := c.Followers()[0]
	others := c.Except(removed)
	others[0].Do("SET", "key", "value")
	expectText(t, removed, "OK", "RAFT", "LEAVE")
	expectRemoved(t, removed)
	removed.Launch()
	expectRemoved(t, removed)
	c.AwaitVoters(others...)

	removed.Wipe()
	removed.Flags = []string{timing, "--cluster-secret", harness.Secret, "--join", others[0].PeerAddr}
	harness.StartAll(removed)
	c.AwaitVoters(c.Nodes...)
	expectText(t, removed, "value", "GET", "key")
	c.CheckDigests()
}

func TestALearnerIsPromotedThoughItsJoinIsRepeated(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 1, timing)
	joiner := c.Add("--cluster-secret", harness.Secret, "--standby", timing)
	joiner.Start()
	harness.Eventually(t, "the promotion", func() error {
		c.Nodes[0].Do("RAFT", "JOIN", joiner.ID, joiner.PeerAddr)
		return c.Nodes[0].ListsVoters(c.Nodes...)
	})
}

func TestAJoinerRemovedBeforeItHasALogLearnsOfIt(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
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

func TestAMemberThatMovedFindsALeaderThatJoinedMeanwhile(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	leader := c.Leader()
	mover := c.Except(leader)[0]
	mover.Kill()
	newcomer := c.Join(leader)
	harness.Eventually(t, "the newcomer to get its vote, and lead", func() error {
		_, err := leader.Try("RAFT", "TRANSFER", newcomer.ID)
		return err
	})
	mover.PeerAddr = harness.Loopback(c.FirstPort + len(c.Nodes) + harness.PeerPortOffset)
	mover.Flags = []string{timing, "--cluster-secret", harness.Secret, "--peer-listen", mover.PeerAddr}
	harness.StartAll(mover)
	c.AwaitVoters(c.Nodes...)
}
