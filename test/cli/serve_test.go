package cli

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"holdfast/test/harness"
)

// expectOneLine runs holdfast, and requires a failure of one line that mentions
// each of the given things.
func expectOneLine(t *testing.T, args []string, wantStatus int, mentions ...string) {
	t.Helper()
	output, status := harness.Run(t, args...)
	if status != wantStatus || strings.Count(output, "\n") != 1 || !strings.HasPrefix(output, "holdfast: ") {
		t.Errorf("%q exited with %d and %q; want %d and one line", args, status, output, wantStatus)
	}
	expectMentions(t, output, mentions...)
}

func expectMentions(t *testing.T, output string, mentions ...string) {
	t.Helper()
	for _, mention := range mentions {
		if !strings.Contains(output, mention) {
			t.Errorf("no %q in:\n%s", mention, output)
		}
	}
}

func succeed(t *testing.T, args ...string) string {
	t.Helper()
	output, status := harness.Run(t, args...)
	if status != 0 {
		t.Fatalf("%q exited with %d:\n%s", args, status, output)
	}
	return output
}

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func occupy(t *testing.T, addr string) {
	t.Helper()
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
}

func serveArgs(node *harness.Node, flags ...string) []string {
	return append([]string{"serve", "--listen", node.Addr, "--dir", node.Dir}, flags...)
}

func TestWrongFlagsGetOneLineAndLeaveNoFolder(t *testing.T) {
	t.Parallel()
	c := harness.New(t)
	node, peer := c.Add(), c.Add().PeerAddr
	_, port, _ := net.SplitHostPort(node.Addr)
	secret := " --cluster-secret " + harness.Secret
	missing := filepath.Join(t.TempDir(), "missing")
	for _, test := range []struct {
		flags    string
		status   int
		mentions []string
	}{
		{"--lisen x", 2, []string{"--lisen", `"--listen"`, "holdfast serve --help"}},
		{"--listen " + port, 2, []string{"--listen", "HOST:PORT"}},
		{"--listen 127.0.0.1:70000", 2, []string{"--listen", "65535"}},
		{"--listen 127.0.0.1:60000", 2, []string{"--peer-listen"}},
		{"--peer-listen " + node.Addr, 2, []string{"--listen", "--peer-listen"}},
		{"--advertise 0.0.0.0:" + port, 2, []string{"--advertise", "host name"}},
		{"--election-timeout 250", 2, []string{"--election-timeout", "unit"}},
		{"--election-timeout 1ms", 2, []string{"--election-timeout", "at least"}},
		{"--log-level loud", 2, []string{"--log-level", "debug"}},
		{"--standby", 2, []string{"--standby", "--cluster-secret-file", "init-secret"}},
		{"--join " + peer, 2, []string{"--join", "--cluster-secret-file"}},
		{"--initial-cluster n1=" + peer, 2, []string{"--initial-cluster", "--cluster-secret-file"}},
		{"--standby --join " + peer + secret, 2, []string{"--join", "--standby", "keep one"}},
		{"--initial-cluster " + peer + secret, 2, []string{"--initial-cluster", "ID=HOST:PORT"}},
		{"--initial-cluster n1=" + peer + ",n2=" + peer + secret, 2, []string{"of its own"}},
		{"--password a --password-file b", 2, []string{"--password", "--password-file"}},
		{"--initial-cluster a=" + peer + secret, 1, []string{`"n1"`, "--id"}},
		{"--password-file " + missing, 1, []string{"--password-file", missing}},
		{"--password-file " + writeFile(t, "\n"), 1, []string{"--password-file", "empty"}},
		{"--cluster-secret-file " + missing, 1, []string{"--cluster-secret-file", missing}},
		{"--listen 0.0.0.0:" + port, 1, []string{"--password", "--allow-no-password"}},
		{"--listen :" + port, 1, []string{"--password", "--allow-no-password"}},
	} {
		expectOneLine(t, serveArgs(node, strings.Fields(test.flags)...), test.status, test.mentions...)
		if _, err := os.Stat(node.Dir); err == nil {
			t.Fatalf("%s left a data folder", test.flags)
		}
	}
	expectOneLine(t, []string{"serv"}, 2, `"serve"`)
}

func TestTakenPorts(t *testing.T) {
	t.Parallel()
	c := harness.New(t)
	node := c.Add()
	occupy(t, node.Addr)
	expectOneLine(t, serveArgs(node), 1, node.Addr, "--listen")
	if _, err := os.Stat(node.Dir); err == nil {
		t.Error("a node without its port left a data folder")
	}

	node = c.Add()
	occupy(t, node.PeerAddr)
	expectOneLine(t, serveArgs(node), 1, node.PeerAddr, "--peer-listen")
}

func TestFoldersThatAreNotThisNodes(t *testing.T) {
	t.Parallel()
	c := harness.New(t)
	owner, other := c.Add(), c.Add()
	harness.StartAll(owner)
	owner.Do("SET", "key", "value")
	expectOneLine(t, serveArgs(other, "--dir", owner.Dir), 1, owner.Dir, "--dir")
	owner.Stop()
	expectOneLine(t, serveArgs(other, "--dir", owner.Dir, "--id", "other"), 1, owner.ID, "--id")
	harness.StartAll(owner)
	if got := owner.Do("GET", "key"); got.Text != "value" {
		t.Errorf("GET = %s after the refusals", got)
	}

	file := writeFile(t, "someone's work")
	foreign := filepath.Dir(file)
	expectOneLine(t, serveArgs(other, "--dir", foreign), 1, foreign, "--dir")
	if entries, _ := os.ReadDir(foreign); len(entries) != 1 {
		t.Errorf("a foreign folder now holds %v", entries)
	}
	expectOneLine(t, serveArgs(other, "--dir", file), 1, file)
}

func TestWrongSecret(t *testing.T) {
	t.Parallel()
	const wrong = "not-the-secret-that-the-others-have"
	c := harness.Start(t, 1)
	member := c.Nodes[0]
	node := c.Add("--join", member.PeerAddr, "--cluster-secret", wrong)
	node.Launch()
	node.AwaitOutput(`--cluster-secret`)
	node.Kill()
	c.AwaitVoters(member)
	if logs := node.Output() + member.Output(); strings.Contains(logs, wrong) || strings.Contains(logs, harness.Secret) {
		t.Errorf("a secret is in the logs:\n%s", logs)
	}

	// As a Windows editor would save it.
	node.Flags = []string{"--join", " " + member.PeerAddr + " , ", "--cluster-secret-file", writeFile(t, harness.Secret+"\r\n")}
	harness.StartAll(node)
	c.AwaitVoters(member, node)
}

func TestEnvironmentAndDefaults(t *testing.T) {
	t.Parallel()
	node := harness.New(t).Add("--password", "open sesame")
	folder := t.TempDir()
	start := func(variables ...string) {
		cmd := harness.Command(t, "serve", "--stop-with-stdin")
		cmd.Dir = folder
		cmd.Env = append(cmd.Env, "HOLDFAST_LISTEN="+node.Addr, "HOLDFAST_PASSWORD_FILE="+writeFile(t, "open sesame\n"),
			"HOLDFAST_PASSWORD=", "HOLDFAST_ELECTION_TIMEOUT=", "HOLDFAST_LOG_LEVEL=TRACE")
		cmd.Env = append(cmd.Env, variables...)
		node.Process = harness.Spawn(t, "the node", cmd)
		node.AwaitServing()
	}
	start("HOLDFAST_ID=alpha")
	node.Do("SET", "key", "value")
	node.Kill()
	start()
	if id, value := node.Info("raft", "raft_id"), node.Do("GET", "key"); id != "alpha" || value.Text != "value" {
		t.Errorf("after a restart the id is %q and the key %s", id, value)
	}
	node.Stop()
	if strings.Contains(node.Output(), "sesame") {
		t.Error("the password is in the log")
	}

	for _, path := range []string{"holdfast-data", "holdfast-data/cluster.secret"} {
		if info, err := os.Stat(filepath.Join(folder, path)); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is missing, or others can read it: %v", path, err)
		}
	}
}

func TestGarbageOnEitherPortHarmsNothing(t *testing.T) {
	t.Parallel()
	node := harness.Start(t, 1).Nodes[0]
	for _, garbage := range []string{
		"POST / HTTP/1.1\r\nHost: localhost\r\n\r\nSET smuggled 1\r\n",
		"*1\r\n$9223372036854775807\r\n",
		"*1\r\n$-2\r\n",
		"*99999999999\r\n",
	} {
		expectMentions(t, exchange(t, node.Addr, garbage), "-ERR Protocol error")
		exchange(t, node.PeerAddr, garbage)
	}
	if got := node.Do("DBSIZE"); got.Int != 0 {
		t.Errorf("DBSIZE = %s", got)
	}
}

// exchange returns what comes back until the other side closes.
func exchange(t *testing.T, addr, request string) string {
	t.Helper()
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	conn.SetDeadline(time.Now().Add(harness.Patience))
	_, _ = io.WriteString(conn, request)
	response, err := io.ReadAll(conn)
	if os.IsTimeout(err) {
		t.Errorf("%s left the connection open after %q", addr, request)
	}
	return string(response)
}
