package sim_test

import (
	"testing"

	"holdfast/server/client"
	"holdfast/test/harness/nodetest"
	"holdfast/test/sim"
)

func TestWatchAcrossNodesAndAChangeOfLeader(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		leader := c.Leader()
		survivors := c.Others(leader)
		leader.Do("MSET", "changed", "1", "kept", "1")
		do := func(conn *client.Conn, command ...string) client.Value {
			reply, err := conn.Do(c.Context(), command...)
			if err != nil {
				c.Fatalf("%q: %v", command, err)
			}
			return reply
		}
		fails := map[string]bool{"changed": true, "passing": true, "kept": false, "missing": false}
		watchers := map[string]*client.Conn{}
		for key := range fails {
			watchers[key] = survivors[0].Dial()
			do(watchers[key], "WATCH", key)
		}
		leader.Do("INCR", "changed")
		leader.Do("SET", "passing", "1")
		leader.Kill()
		survivors[1].Do("DEL", "passing")
		for key, conn := range watchers {
			do(conn, "MULTI")
			do(conn, "INCR", "ran")
			if reply := do(conn, "EXEC"); reply.IsNull() != fails[key] {
				c.Errorf("after WATCH %s, EXEC = %s", key, reply)
			}
		}
		nodetest.ExpectText(c, survivors[1], "2", "GET", "ran")
		c.CheckDigests()
	})
}
