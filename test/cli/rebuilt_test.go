package cli

import (
	"errors"
	"path/filepath"
	"testing"

	"holdfast/cluster/datadir"
	"holdfast/core/acl"
	"holdfast/server/client"
	"holdfast/test/harness"
)

func mustDo(t *testing.T, conn *client.Conn, command ...string) client.Value {
	t.Helper()
	answer, err := conn.Do(t.Context(), command...)
	mustWork(t, err)
	return answer
}

// listen leaves a subscriber and a tracking client on the node, and sees that the latter is told of a change.
func listen(t *testing.T, node *harness.Node) {
	t.Helper()
	conn := node.Dial()
	mustDo(t, conn, "HELLO", "3")
	mustDo(t, conn, "CLIENT", "TRACKING", "ON")
	mustDo(t, conn, "GET", "k")
	node.Do("SET", "k", "v")
	if push := mustDo(t, conn, "PING"); push.Kind != client.KindPush {
		t.Fatalf("a tracking client got %s, and no invalidation", push)
	}
	mustDo(t, node.Dial(), "SUBSCRIBE", "news")
}

func TestWhatARebuiltClusterKeeps(t *testing.T) {
	t.Parallel()
	c, file := harness.New(t), filepath.Join(t.TempDir(), "backup")
	node := c.Add("--memory", "300mb", "--password", "p")
	harness.StartAll(node)
	node.Do("ACL", "SETUSER", "app", "on", ">a", "~app:*", "+@all")
	node.Do("SET", "k", "v")
	script := node.Do("SCRIPT", "LOAD", "return 7").Text
	users, usedBytes := node.Do("ACL", "LIST").String(), node.InfoInt("memory", "used_memory")

	check := func(memory string, wantMaxMemory int64) {
		t.Helper()
		// Loading the snapshot takes time, during which the node must not be open.
		dir, err := datadir.OpenUsed(node.Dir)
		mustWork(t, err)
		saved, err := dir.Users()
		mustWork(t, errors.Join(err, dir.Close()))
		if table, err := acl.Initial.Decode(saved); err != nil || table.Find("app") == nil {
			t.Errorf("the folder lacks the users: %q, %v", saved, err)
		}

		node.Flags = []string{"--memory", memory, "--password", "p"}
		harness.StartAll(node)
		if got := node.InfoInt("memory", "maxmemory"); got != wantMaxMemory {
			t.Errorf("with %s, maxmemory is %d, want %d", memory, got, wantMaxMemory)
		}
		if got := node.InfoInt("memory", "used_memory"); got != usedBytes {
			t.Errorf("%d bytes are used, and %d were before anyone subscribed", got, usedBytes)
		}
		if got := node.Do("ACL", "LIST").String(); got != users {
			t.Errorf("the users are %s, want %s", got, users)
		}
		if got := node.Do("EVALSHA", script, "0"); got.Int != 7 {
			t.Errorf("the script gives %s", got)
		}
		listen(t, node)
	}

	listen(t, node)
	mustPrint(t, 0, "Wrote", "backup", file, "--addr", node.Addr, "--password", "p")
	node.Kill()
	node.Wipe()
	mustPrint(t, 0, "Users and passwords", "restore", "--dir", node.Dir, file)
	check("900mb", 300<<20)

	node.Kill()
	mustPrint(t, 0, "Users and passwords", "recover", "--dir", node.Dir)
	check("600mb", 200<<20)

	node.Do("CONFIG", "SET", "maxmemory", "50mb")
	node.Kill()
	mustPrint(t, 0, "new cluster", "recover", "--dir", node.Dir)
	check("900mb", 50<<20)
}
