package cluster

import (
	"testing"

	"holdfast/test/harness"
	"holdfast/test/harness/nodetest"
)

func TestARunawayScriptKeepsTheLeader(t *testing.T) {
	t.Parallel()
	outlastRunawayScripts(t)
}

func outlastRunawayScripts(t *testing.T, flags ...string) {
	if harness.RaceDetector {
		t.Skip("the budget is sized for a normal build, and lasts many times as long in this one")
	}
	c := harness.Start(t, 3, flags...)
	term := c.Leader().InfoInt("raft", "raft_term")
	const runaway = `redis.call("incr", "n") while true do pcall(function() while true do end end) end`
	nodetest.ExpectRefusal(t, c.Followers()[0], "exceeded its budget", "EVAL", runaway, "0")
	const reader = `while ARGV[1] do end`
	c.Followers()[0].Do("EVAL_RO", reader, "0")
	nodetest.ExpectRefusal(t, c.Followers()[0], "exceeded its budget", "EVAL_RO", reader, "0", "for ever")
	for i, node := range c.Nodes {
		nodetest.ExpectInt(t, node, int64(2+i), "INCR", "n")
	}
	c.CheckDigests()
	if now := c.Leader().InfoInt("raft", "raft_term"); now != term {
		t.Errorf("the term went from %d to %d", term, now)
	}
}
