package runbooks

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"holdfast/test/harness"
	"holdfast/test/runbooks/page"
)

func expect(t *testing.T, host *Host, command, want string) {
	t.Helper()
	if got, _ := host.Try(strings.Fields(command)...); !strings.HasPrefix(got.String(), want) {
		t.Fatalf("%s: %s = %s, want %s", host.ID, command, got, want)
	}
}

// drawn is the highest token and IDs that a cluster has given out.
type drawn [3]int64

func draw(host *Host) (d drawn) {
	d[0] = host.Do("LOCK.ACQUIRE", "brief", "1", "WAIT", "0").Int
	d[1] = host.Do("SEQ.NEXT", "early", "COUNT", "1000").Int + 999
	d[2] = host.Do("SEQ.NEXT", "late", "COUNT", "1000").Int + 999
	return d
}

func (old drawn) requireSkipped(t *testing.T, host *Host) drawn {
	t.Helper()
	next := draw(host)
	for i := range old {
		if next[i]-1000 <= old[i] {
			t.Fatalf("drew %v after %v", next, old)
		}
	}
	return next
}

func TestBackUpAndRestore(t *testing.T) {
	t.Parallel()
	site := Form(t)
	db1, db2, db3 := site.Host("db1"), site.Host("db2"), site.Host("db3")
	expect(t, db1, "LOCK.ACQUIRE job 3600000", "(integer) 1")
	expect(t, db1, "SEQ.NEXT early", "(integer) 1")
	expect(t, db1, "ONCE payment INCR balance", "(integer) 1")
	expect(t, db1, "SET session v EX 3600", "OK")
	expect(t, db1, "ACL SETUSER app on nopass ~* +@all -@admin", "OK")
	script := db1.Do("SCRIPT", "LOAD", "return 7").Text
	site.Take(page.Step{
		Host: "db1", Command: "holdfast backup refused --addr db1:6379 --user app --password any", Output: "holdfast: ... NOPERM ...",
	})
	subscriber, waiter := db2.Dial(), db3.Dial()
	waiter.Send("LOCK.ACQUIRE", "job", "1000", "WAIT", "0")
	if _, err := subscriber.Do(t.Context(), "SUBSCRIBE", "news"); err != nil || waiter.Flush(t.Context()) != nil {
		t.Fatal("cannot subscribe or wait: ", err)
	}
	harness.Eventually(t, "a waiter", func() error {
		if info := db1.Do("LOCK.INFO", "job"); info.Map()["waiters"].Int != 1 {
			return fmt.Errorf("got %s", info)
		}
		return nil
	})

	before := startLoad(t, site.Awake()...)
	before.stop()
	expiry := db1.Do("PEXPIRETIME", "session").Int
	site.Follow("Back up")
	if info, err := os.Stat(filepath.Join(db1.Home, "holdfast.backup")); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the backup is %v, %v", info, err)
	}
	expect(t, db1, "SET later v", "OK")
	lost := draw(db1)

	site.Follow("Restore")
	before.check(db3.Node)
	lost = lost.requireSkipped(t, db2)
	expect(t, db3, "EXISTS later", "(integer) 0")
	expect(t, db3, "ONCE payment INCR balance", "(integer) 1")
	expect(t, db3, "AUTH app any", "OK")
	expect(t, db3, "EVALSHA "+script+" 0", "(integer) 7")
	expect(t, db3, "PUBLISH news hello", "(integer) 0")
	expect(t, db3, "LOCK.ACQUIRE job 1000", "(nil)")
	expect(t, db3, "LOCK.RELEASE job 1", "(integer) 1")
	expect(t, db3, "LOCK.INFO job", "(nil)")
	if drift := db3.Do("PEXPIRETIME", "session").Int - expiry; drift < -1000 || drift > 1000 {
		t.Errorf("a key's expiry has moved by %d ms", drift)
	}
	site.CheckDigests()

	// The same backup again, which must pass what its first restore has given out.
	for _, host := range []*Host{db1, db2, db3} {
		if err := os.RemoveAll(host.Dir + ".old"); err != nil {
			t.Fatal(err)
		}
	}
	site.Follow("Restore")
	lost.requireSkipped(t, db3)
}

func TestLoseTwoOfThreeAndRecover(t *testing.T) {
	t.Parallel()
	site := Form(t)
	db1, db2, db3 := site.Host("db1"), site.Host("db2"), site.Host("db3")
	// With db3 gone first, db1 has every acknowledged write, though it may not know of the last commit.
	db2.Do("RAFT", "TRANSFER", "n2")
	db3.Kill()
	load := startLoad(t, db1.Node, db2.Node)
	db1.Do("RAFT", "SNAPSHOT")
	lost := draw(db2)
	load.awaitProgress()
	db2.Kill()
	load.stop()
	oldCluster := db1.Info("raft", "raft_cluster_id")

	site.Follow("Recover from a lost majority")
	site.AwaitVoters(site.Awake()...)
	load.check(site.Host("db5").Node)
	lost.requireSkipped(t, site.Host("db4"))
	site.CheckDigests()
	if db1.Info("raft", "raft_cluster_id") == oldCluster {
		t.Error("the cluster has kept its id")
	}

	// The lost ones come back after all, with the secret and db1's address.
	site.Take(page.Step{Host: "db2", Command: "systemctl start holdfast"}, page.Step{Host: "db3", Command: "systemctl start holdfast"})
	db3.AwaitServing()
	expect(t, db3, "SET stray v", "OK")
	expect(t, db1, "EXISTS stray", "(integer) 0")
	site.AwaitVoters(db1.Node, site.Host("db4").Node, site.Host("db5").Node)
}
