package cli

import (
	"path/filepath"
	"testing"

	"holdfast/test/harness"
)

func TestEachSubcommandNeedsOnlyItsOwnCategory(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 1, "--password", "sesame")
	node, standby := c.Nodes[0], c.Add("--standby", "--cluster-secret", harness.Secret)
	node.Do("ACL", "SETUSER", "operator", "on", ">pw", "+@admin")
	node.Do("ACL", "SETUSER", "cron", "on", ">pw", "+@coordination", "~jobs:*")
	as := func(user, subcommand string, args ...string) []string {
		return append([]string{subcommand, "--addr", node.Addr, "--user", user, "--password", "pw"}, args...)
	}

	succeed(t, as("cron", "lock", "jobs:nightly", "--", "true")...)
	expectOneLine(t, as("cron", "backup", filepath.Join(t.TempDir(), "backup")), 1, "NOPERM", "raft|backup")

	succeed(t, as("operator", "backup", filepath.Join(t.TempDir(), "backup"))...)
	standby.Start()
	succeed(t, as("operator", "join", standby.ID, standby.PeerAddr)...)
	c.AwaitVoters(node, standby)

	// Being refused the read must not pass for a sign of health.
	standby.Kill()
	output, status := harness.Run(t, as("operator", "status")...)
	if status != 1 {
		t.Errorf("status exited with %d without a majority", status)
	}
	expectMentions(t, output, "1 of 2", "cannot serve")
}
