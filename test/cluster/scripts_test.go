package cluster

import (
	"testing"

	"holdfast/test/harness"
)

func TestScriptsAreKnownOnEveryNodeAndAfterRestarts(t *testing.T) {
	t.Parallel()
	const count = `return redis.call("incr", KEYS[1])`
	c := harness.Start(t, 3, timing)
	inSnapshot := c.Followers()[0].Do("SCRIPT", "LOAD", count).Text
	for _, node := range c.Nodes {
		node.Do("RAFT", "SNAPSHOT")
	}
	inLog := c.Followers()[1].Do("SCRIPT", "LOAD", count+" -- again").Text
	var total int64
	countOnEveryNode := func() {
		for _, node := range c.Nodes {
			for _, sha := range []string{inSnapshot, inLog} {
				total++
				expectInt(t, node, total, "EVALSHA", sha, "1", "n")
			}
		}
	}
	countOnEveryNode()
	harness.KillAll(c.Nodes...)
	harness.StartAll(c.Nodes...)
	countOnEveryNode()
	expectInt(t, c.Followers()[0], total, "EVAL_RO", `return tonumber(redis.call("get", "n"))`, "0")
	c.CheckDigests()
}

// It is not parallel, since three nodes compute at once and would starve other tests' clusters.
func TestARunawayScriptKeepsTheLeader(t *testing.T) {
	if harness.RaceDetector {
		t.Skip("the budget is sized for a normal build, and lasts many times as long in this one")
	}
	c := harness.Start(t, 3, timing)
	term := c.Leader().InfoInt("raft", "raft_term")
	const runaway = `redis.call("incr", "n") while true do pcall(function() while true do end end) end`
	expectRefusal(t, c.Followers()[0], "exceeded its budget", "EVAL", runaway, "0")
	const reader = `while ARGV[1] do end`
	c.Followers()[0].Do("EVAL_RO", reader, "0")
	expectRefusal(t, c.Followers()[0], "exceeded its budget", "EVAL_RO", reader, "0", "for ever")
	for i, node := range c.Nodes {
		expectInt(t, node, int64(2+i), "INCR", "n")
	}
	c.CheckDigests()
	if now := c.Leader().InfoInt("raft", "raft_term"); now != term {
		t.Errorf("the term went from %d to %d", term, now)
	}
}
