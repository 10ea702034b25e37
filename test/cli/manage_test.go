package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"holdfast/test/harness"
)

func TestStatusFollowsTheLossOfNodes(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, harness.WithSentinel)
	c.AwaitVoters(c.Nodes...)
	last := c.Named() // which hangs up on the clients that it refuses
	first, second := c.Except(last)[0], c.Except(last)[1]
	expectRow := func(output string, node *harness.Node, rest string) {
		t.Helper()
		if row := `(?m)^` + node.ID + ` +(leader|follower) +` + node.Addr + ` +` + node.PeerAddr + ` +` + rest + `$`; !regexp.MustCompile(row).MatchString(output) {
			t.Errorf("no row %q in:\n%s", row, output)
		}
	}
	output := succeed(t, "status", "--addr", first.Addr)
	expectMentions(t, output, "3 of 3", "can lose 1 more node")
	for _, node := range c.Nodes {
		expectRow(output, node, `yes +\d+`)
	}

	first.Kill()
	expectOneLine(t, []string{"status", "--addr", first.Addr}, 1, first.Addr, "--addr")
	second.AwaitServing()
	output = succeed(t, "status", "--addr", first.Addr+", "+second.Addr)
	expectMentions(t, output, "2 of 3", "can lose no more")
	expectRow(output, first, "no +-")

	second.Kill()
	output, status := harness.Run(t, "status", "--addr", last.Addr)
	if status != 1 {
		t.Errorf("status exited with %d without a majority", status)
	}
	expectMentions(t, output, "1 of 3", "needs 1 more", "cannot serve", "TRYAGAIN")
}

func TestStatusOfAStandbyFails(t *testing.T) {
	t.Parallel()
	// It has no cluster in which to cause an election, and so refuses sooner.
	standby := harness.New(t).Add("--standby", "--cluster-secret", harness.Secret, harness.WithDefaultTimeout)
	standby.Start()
	mustPrint(t, 1, "cannot serve", "status", "--addr", standby.Addr)
}

func TestStatusGivesUpOnAFrozenNode(t *testing.T) {
	t.Parallel()
	node := harness.Start(t, 1).Nodes[0]
	node.Pause()
	expectOneLine(t, []string{"status", "--addr", node.Addr, "--timeout", "100ms"}, 1, node.Addr)
}

func TestPasswords(t *testing.T) {
	t.Parallel()
	status := []string{"status", "--addr", harness.Start(t, 1, "--password", "right").Nodes[0].Addr}
	expectOneLine(t, status, 1, "needs a password", "--password")
	expectOneLine(t, append(status, "--password", "wrong"), 1, "refused the password")
	succeed(t, append(status, "--password", "right")...)
	succeed(t, append(status, "--password-file", writeFile(t, "right\r\n"))...)
}

func TestStatusNeedsTheAdminCategoryAndNoKey(t *testing.T) {
	t.Parallel()
	node := harness.Start(t, 1).Nodes[0]
	node.Do("ACL", "SETUSER", "operator", "on", ">p", "+@admin")
	node.Do("ACL", "SETUSER", "app", "on", ">p", "~*", "+@all", "-@admin")
	status := []string{"status", "--addr", node.Addr, "--password", "p", "--user"}
	mustPrint(t, 0, `"serving": true`, append(status, "operator", "--json")...)
	mustPrint(t, 1, node.Addr+": NOPERM", append(status, "app")...)
}

func TestJoinAndLeave(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 1)
	member, standby, absent := c.Nodes[0], c.Add("--standby", "--cluster-secret", harness.Secret), c.Add()
	standby.Start()

	addrs := absent.Addr + "," + member.Addr
	expectMentions(t, succeed(t, "join", standby.ID, standby.PeerAddr, "--addr", addrs), "n2 has joined")
	c.AwaitVoters(member, standby)

	expectOneLine(t, []string{"join", "n3", "--addr", addrs}, 2, "peeraddr")
	expectOneLine(t, []string{"leave", "nobody", "--addr", addrs}, 1, "nobody")
	expectOneLine(t, []string{"leave", "", "--addr", addrs}, 1, "empty")
	c.AwaitVoters(member, standby)

	expectMentions(t, succeed(t, "leave", member.ID, "--addr", addrs), "n1 has left")
	c.AwaitVoters(standby)
}

func TestInitSecretKeepsOneThatExists(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "secret")
	expectMentions(t, succeed(t, "init-secret", file), "Wrote")
	first, _ := os.ReadFile(file)
	expectMentions(t, succeed(t, "init-secret", file), "Kept")
	if second, _ := os.ReadFile(file); len(first) < 32 || string(first) != string(second) {
		t.Errorf("the secret was %q, and then %q", first, second)
	}
	expectOneLine(t, []string{"init-secret", filepath.Join(file, "below")}, 1, file)
}
