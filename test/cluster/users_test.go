package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"holdfast/cluster/datadir"
	"holdfast/core/acl"
	"holdfast/server/client"
	"holdfast/test/harness"
)

// expectAnswer wants the reply, as redis-cli prints it, to contain a text.
func expectAnswer(t *testing.T, conn *client.Conn, line, want string) {
	t.Helper()
	conn.Send(strings.Fields(line)...)
	if err := conn.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	if reply, err := receive(t, conn); !strings.Contains(reply.String(), want) {
		t.Fatalf("%s = %s, %v; want %s", line, reply, err, want)
	}
}

func dialAs(t *testing.T, node *harness.Node, user, password string) *client.Conn {
	t.Helper()
	conn, err := client.Dial(t.Context(), node.Addr, client.Options{User: user, Password: password})
	if err != nil {
		t.Fatalf("logging in to %s as %q: %v", node.ID, user, err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestRightsChangeOnEveryNodeAtOnce(t *testing.T) {
	t.Parallel()
	cluster := harness.Start(t, 3, timing)
	for round := range 6 {
		admin, other := cluster.Nodes[round%3].Dial(), cluster.Nodes[(round+1+round/3)%3]
		password := fmt.Sprint("pw", round)
		expectAnswer(t, admin, "ACL SETUSER u on ~k &news +@all >"+password, "OK")
		conn, fan, worker := dialAs(t, other, "u", password), dialAs(t, other, "u", password), dialAs(t, other, "u", password)
		expectAnswer(t, conn, "DEL k", "(integer)")
		expectAnswer(t, fan, "SUBSCRIBE news", "subscribe")
		worker.Send("BLPOP", "k", "0")
		if err := worker.Flush(t.Context()); err != nil {
			t.Fatal(err)
		}
		awaitBlocked(t, other, 1)

		expectAnswer(t, admin, "ACL SETUSER u resetkeys resetchannels -ping", "OK")
		for _, line := range []string{"PING", "GET k", "SET k v"} {
			expectAnswer(t, conn, line, "NOPERM")
		}
		expectAnswer(t, admin, "PUBLISH news secret", "(integer)")
		expectDisconnected(t, fan)

		expectAnswer(t, admin, "ACL DELUSER u", "1")
		expectAnswer(t, admin, "RPUSH k job", "1")
		expectAnswer(t, admin, "LLEN k", "1")
		expectDisconnected(t, conn)
		expectDisconnected(t, worker)
		awaitBlocked(t, other, 0)
	}

	// A node that slept through a change runs nothing under the old rights.
	leader := cluster.Leader()
	sleeper := cluster.Except(leader)[0]
	leader.Do("ACL", "SETUSER", "u", "on", ">pw", "~k", "+@all")
	conn := dialAs(t, sleeper, "u", "pw")
	sleeper.Pause()
	leader.Do("ACL", "SETUSER", "u", "resetkeys")
	conn.Send("DEL", "k")
	if err := conn.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	sleeper.Resume()
	if reply, err := receive(t, conn); errorCode(err) != "NOPERM" && errorCode(err) != "TRYAGAIN" && errorCode(err) != "UNCERTAIN" {
		t.Fatalf("DEL = %s, %v", reply, err)
	}
	sleeper.AwaitServing()
	expectInt(t, sleeper, 1, "LLEN", "k")
	cluster.CheckDigests()
}

func TestPasswordsOutliveRestartsAndLeaders(t *testing.T) {
	t.Parallel()
	cluster := harness.Start(t, 3, timing, "--password", "old-sesame")
	survivor := cluster.Nodes[0]
	admin := survivor.Dial()
	expectAnswer(t, admin, "ACL SETUSER watcher on >own-sesame +info", "OK")
	expectAnswer(t, admin, "ONCE id AUTH own-sesame", "ERR")
	expectAnswer(t, admin, "ACL SETUSER default >new-sesame <old-sesame", "OK")
	for _, node := range cluster.Nodes {
		expectAnswer(t, dialAs(t, node, "", "new-sesame"), "AUTH old-sesame", "WRONGPASS")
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
	expectAnswer(t, operator, "INFO raft", "raft_serving:0")
	expectAnswer(t, operator, "AUTH old-sesame", "(error)")

	for _, node := range cluster.Nodes {
		node.Flags[slices.Index(node.Flags, "old-sesame")] = "new-sesame"
	}
	harness.StartAll(cluster.Nodes[1:]...)
	survivor.AwaitServing()
	expectAnswer(t, operator, "SET k v", "OK")

	// An operator who has locked everybody out gets back in by a restart.
	expectAnswer(t, operator, "ACL SETUSER default reset", "OK")
	survivor.Stop()
	survivor.Flags = append(survivor.Flags, "--reset-default-user")
	survivor.Launch()
	cluster.Nodes[1].AwaitServing()
	expectText(t, cluster.Nodes[1], "v", "GET", "k")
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
