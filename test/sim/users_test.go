package sim_test

import (
	"fmt"
	"testing"

	"holdfast/server/client"
	"holdfast/test/harness/nodetest"
	"holdfast/test/sim"
)

func logIn(c *sim.Cluster, node *sim.Node, user, password string) *client.Conn {
	c.Helper()
	conn := node.Dial()
	nodetest.ExpectAnswer(c, conn, "AUTH "+user+" "+password, "OK")
	return conn
}

func TestRightsChangeOnEveryNodeAtOnce(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		for round := range 6 {
			admin, other := c.Nodes[round%3].Dial(), c.Nodes[(round+1+round/3)%3]
			password := fmt.Sprint("pw", round)
			nodetest.ExpectAnswer(c, admin, "ACL SETUSER u on ~k &news +@all >"+password, "OK")
			conn, fan, worker := logIn(c, other, "u", password), logIn(c, other, "u", password), logIn(c, other, "u", password)
			nodetest.ExpectAnswer(c, conn, "DEL k", "(integer)")
			nodetest.ExpectAnswer(c, fan, "SUBSCRIBE news", "subscribe")
			nodetest.SendOn(c, worker, "BLPOP", "k", "0")
			nodetest.AwaitBlocked(c, other, 1)

			nodetest.ExpectAnswer(c, admin, "ACL SETUSER u resetkeys resetchannels -ping", "OK")
			for _, line := range []string{"PING", "GET k", "SET k v"} {
				nodetest.ExpectAnswer(c, conn, line, "NOPERM")
			}
			nodetest.ExpectAnswer(c, admin, "PUBLISH news secret", "(integer)")
			expectDisconnected(c, fan)

			nodetest.ExpectAnswer(c, admin, "ACL DELUSER u", "1")
			nodetest.ExpectAnswer(c, admin, "RPUSH k job", "1")
			nodetest.ExpectAnswer(c, admin, "LLEN k", "1")
			expectDisconnected(c, conn)
			expectDisconnected(c, worker)
			nodetest.AwaitBlocked(c, other, 0)
		}

		// A node that was away for a change runs nothing under the old rights.
		leader := c.Leader()
		absent := c.Others(leader)[0]
		leader.Do("ACL", "SETUSER", "u", "on", ">pw", "~k", "+@all")
		conn := logIn(c, absent, "u", "pw")
		c.Cut(absent)
		leader.Do("ACL", "SETUSER", "u", "resetkeys")
		nodetest.SendOn(c, conn, "DEL", "k")
		c.Heal()
		if reply, err := nodetest.Receive(c, conn); nodetest.ErrorCode(err) != "NOPERM" && nodetest.ErrorCode(err) != "TRYAGAIN" && nodetest.ErrorCode(err) != "UNCERTAIN" {
			c.Fatalf("DEL = %s, %v", reply, err)
		}
		absent.AwaitServing()
		nodetest.ExpectInt(c, absent, 1, "LLEN", "k")
		c.CheckDigests()
	})
}
