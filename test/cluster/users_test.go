package cluster

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"holdfast/cluster/datadir"
	"holdfast/core/acl"
	"holdfast/server/client"
	"holdfast/test/harness"
	"holdfast/test/harness/nodetest"
)

func dialAs(t *testing.T, node *harness.Node, user, password string) *client.Conn {
	t.Helper()
	conn, err := client.Dial(t.Context(), node.Addr, client.Options{User: user, Password: password})
	if err != nil {
		t.Fatalf("logging in to %s as %q: %v", node.ID, user, err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestPasswordsOutliveRestartsAndLeaders(t *testing.T) {
	t.Parallel()
	cluster := harness.Start(t, 3, "--password", "old-sesame")
	survivor := cluster.Nodes[0]
	admin := survivor.Dial()
	nodetest.ExpectAnswer(t, admin, "ACL SETUSER watcher on >own-sesame +info", "OK")
	nodetest.ExpectAnswer(t, admin, "ONCE id AUTH own-sesame", "ERR")
	nodetest.ExpectAnswer(t, admin, "ACL SETUSER default >new-sesame <old-sesame", "OK")
	for _, node := range cluster.Nodes {
		nodetest.ExpectAnswer(t, dialAs(t, node, "", "new-sesame"), "AUTH old-sesame", "WRONGPASS")
	}
	harness.Eventually(t, "the users on the disk", func() error {
		saved, err := os.ReadFile(filepath.Join(survivor.Dir, datadir.UsersFile))
		if !bytes.Contains(saved, []byte(acl.HashOf("new-sesame"))) {
			return errors.Join(errors.New("the new password is missing"), err)
		}
		return nil
	})
	harness.KillAll(cluster.Nodes...)
	for _, node := range cluster.Nodes {
		expectInNoFile(t, node.Dir, "sesame")
	}

	// Alone, a node goes by the users that it last knew, and not by its outdated flag.
	survivor.Launch()
	harness.Eventually(t, "a login", func() error {
		conn, err := client.Dial(t.Context(), survivor.Addr, client.Options{User: "watcher", Password: "own-sesame"})
		if err == nil {
			conn.Close()
		}
		return err
	})
	operator := dialAs(t, survivor, "", "new-sesame")
	nodetest.ExpectAnswer(t, operator, "INFO raft", "raft_serving:0")
	nodetest.ExpectAnswer(t, operator, "AUTH old-sesame", "(error)")

	for _, node := range cluster.Nodes {
		node.Flags[slices.Index(node.Flags, "old-sesame")] = "new-sesame"
	}
	harness.StartAll(cluster.Nodes[1:]...)
	survivor.AwaitServing()
	nodetest.ExpectAnswer(t, operator, "SET k v", "OK")

	// An operator who has locked everybody out gets back in by a restart.
	nodetest.ExpectAnswer(t, operator, "ACL SETUSER default reset", "OK")
	survivor.Stop()
	survivor.Flags = append(survivor.Flags, "--reset-default-user")
	survivor.Launch()
	cluster.Nodes[1].AwaitServing()
	nodetest.ExpectText(t, cluster.Nodes[1], "v", "GET", "k")
}

func expectInNoFile(t *testing.T, dir, secret string) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if bytes.Contains(content, []byte(secret)) {
			t.Errorf("%s holds a password", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
