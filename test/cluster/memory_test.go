package cluster

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"holdfast/test/harness"
)

func awaitMaxMemory(t *testing.T, want int64, nodes ...*harness.Node) {
	t.Helper()
	for _, node := range nodes {
		harness.Eventually(t, fmt.Sprint("a maxmemory of ", want, " on ", node.ID), func() error {
			if got := node.InfoInt("memory", "maxmemory"); got != want {
				return fmt.Errorf("it is %d", got)
			}
			return nil
		})
		if got := node.Do("CONFIG", "GET", "maxmemory").Items[1].Text; got != strconv.FormatInt(want, 10) {
			t.Fatalf("CONFIG GET on %s gives %s, not %d", node.ID, got, want)
		}
	}
}

func expectOOM(t *testing.T, node *harness.Node, command ...string) {
	t.Helper()
	if _, err := node.Try(command...); err == nil || !strings.HasPrefix(err.Error(), "OOM ") {
		t.Fatalf("%q on %s: %v", command, node.ID, err)
	}
}

func TestAFullClusterServesAndRestarts(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, "--maxmemory", "4mb")
	awaitMaxMemory(t, 4<<20, c.Nodes...)
	token := strconv.FormatInt(c.Nodes[0].Do("LOCK.ACQUIRE", "job", "600000").Int, 10)
	c.Nodes[0].Do("MSET", "a", strings.Repeat("v", 1000), "b", strings.Repeat("v", 1000))
	keys := 2 + harness.Fill(t, []string{c.Nodes[0].Addr, c.Nodes[1].Addr, c.Nodes[2].Addr}, 2, 1000)

	c.Nodes[0].Do("RAFT", "SNAPSHOT") // the others replay their logs
	harness.KillAll(c.Nodes...)
	harness.StartAll(c.Nodes...)
	for _, node := range c.Nodes {
		expectOOM(t, node, "SET", "one", "more")
		if got := node.Do("DBSIZE").Int; got != keys || node.Do("LOCK.RENEW", "job", token, "600000").Int != 1 {
			t.Fatalf("%s has %d of %d keys, or has lost the lock", node.ID, got, keys)
		}
	}
	c.CheckDigests()
	if c.Nodes[1].Do("LOCK.RELEASE", "job", token).Int != 1 || c.Nodes[1].Do("DEL", "a", "b").Int != 2 {
		t.Fatal("a full cluster does not release or delete")
	}
	c.Nodes[2].Do("SET", "one", "more")
}

func TestMaxMemoryFollowsTheSmallestVoter(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 2, "--memory", "900mb")
	first := c.Nodes[0]
	awaitMaxMemory(t, 300<<20, c.Nodes...)

	small := c.Add("--cluster-secret", harness.Secret, "--memory", "600mb", "--join", first.PeerAddr)
	harness.StartAll(small)
	awaitMaxMemory(t, 200<<20, c.Nodes...)

	first.Do("SETRANGE", "blank", strconv.Itoa(70<<20), "x")
	tiny := c.Add("--cluster-secret", harness.Secret, "--memory", "128mb", "--standby")
	tiny.Start()
	if _, err := first.Try("RAFT", "JOIN", tiny.ID, tiny.PeerAddr); err == nil || !strings.Contains(err.Error(), "twice the 70 MiB of data") {
		t.Fatalf("joining a node that is too small for the data: %v", err)
	}
	first.Do("DEL", "blank")

	// A leader that has never heard the small voter keeps what is logged.
	harness.KillAll(c.Nodes...)
	harness.StartAll(c.Nodes[:2]...)
	awaitMaxMemory(t, 200<<20, c.Awake()...)

	first.Do("CONFIG", "SET", "maxmemory", "1")
	first.Do("RAFT", "LEAVE", small.ID)
	first.Do("SET", "k", "v")
	expectOOM(t, c.Nodes[1], "SET", "other", "v")
	first.Do("CONFIG", "SET", "maxmemory", "auto")
	awaitMaxMemory(t, 300<<20, c.Awake()...)
}

func TestABackupGivesWayToWritesThatFillTheMemory(t *testing.T) {
	t.Parallel()
	const keys, valueBytes = 220, 256 << 10
	node := harness.Start(t, 1, "--memory", "128mb", "--maxmemory", "64mb").Nodes[0]
	overwrite := func() {
		for key := range keys {
			node.Do("SET", strconv.Itoa(key), strings.Repeat("v", valueBytes))
		}
	}
	overwrite()
	backup := node.Dial()
	if _, err := backup.Do(t.Context(), "RAFT", "BACKUP", "START"); err != nil {
		t.Fatal(err)
	}
	overwrite()
	harness.Eventually(t, "the backup to be given up", func() error {
		if _, err := backup.Do(t.Context(), "RAFT", "BACKUP", "NEXT"); err == nil || !strings.Contains(err.Error(), "short of memory") {
			return fmt.Errorf("the next piece gives %v", err) //nolint:errorlint // may be nil
		}
		return nil
	})
}
