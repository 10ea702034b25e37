package sim_test

import (
	"testing"

	"holdfast/test/harness/nodetest"
	"holdfast/test/sim"
)

func TestScriptsAreKnownOnEveryNodeAndAfterRestarts(t *testing.T) {
	t.Parallel()
	const count = `return redis.call("incr", KEYS[1])`
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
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
					nodetest.ExpectInt(c, node, total, "EVALSHA", sha, "1", "n")
				}
			}
		}
		countOnEveryNode()
		c.KillAll(c.Nodes...)
		c.StartAll(c.Nodes...)
		countOnEveryNode()
		nodetest.ExpectInt(c, c.Followers()[0], total, "EVAL_RO", `return tonumber(redis.call("get", "n"))`, "0")
		c.CheckDigests()
	})
}
