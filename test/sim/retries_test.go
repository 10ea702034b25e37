package sim_test

import (
	"fmt"
	"testing"

	"holdfast/test/harness/locktest"
	"holdfast/test/harness/nodetest"
	"holdfast/test/sim"
)

func TestRequestRepeatedAfterALostReplyAppliesOnce(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		leader := c.Leader()
		followers := c.Others(leader)
		takeLock := []string{"LOCK.ACQUIRE", "job", locktest.Hour, "ATTEMPT", "a"}
		drawID := []string{"ONCE", "order", "SEQ.NEXT", "ids", "COUNT", "10"}
		count := []string{"ONCE", "visit", "INCRBY", "visits", "5"}
		for _, request := range [][]string{takeLock, drawID, count} {
			conn := nodetest.Send(c, leader, request...)
			conn.Poll(sim.Patience) // the reply has come, and is never read
			_ = conn.Close()
		}
		token, _ := locktest.Holder(c, followers[0])
		nodetest.Expect(c, followers[0], "(integer) 11", "SEQ.NEXT", "ids")
		nodetest.Expect(c, followers[0], "(integer) 6", "INCR", "visits")

		repeat := func(node *sim.Node) {
			c.Helper()
			nodetest.Expect(c, node, fmt.Sprint("(integer) ", token), takeLock...)
			nodetest.Expect(c, node, "(integer) 1", drawID...)
			nodetest.Expect(c, node, "(integer) 5", count...)
		}
		repeat(followers[0])
		leader.Kill()
		repeat(followers[1])
		nodetest.Expect(c, followers[0], "(integer) 12", "SEQ.NEXT", "ids")
		nodetest.Expect(c, followers[0], `"6"`, "GET", "visits")
		c.CheckDigests()
	})
}

func TestRepeatedAttemptKeepsItsPlaceInLine(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		token := locktest.Acquire(c, c.Nodes[0], locktest.Hour)
		original, second := locktest.LineUp(c, c.Nodes[0], "ATTEMPT", "a"), locktest.LineUp(c, c.Nodes[1])
		repeat := nodetest.Send(c, c.Nodes[2], "LOCK.ACQUIRE", "job", locktest.Hour, "WAIT", "0", "ATTEMPT", "a")
		if reply := nodetest.MustReceive(c, original); !reply.IsNull() {
			c.Fatalf("the request that was replaced got %s", reply)
		}
		locktest.ExpectServedInOrder(c, c.Nodes[0], token, repeat, second)
	})
}

// A node gives back a lock that it could not deliver. It must not once the
// client has collected that grant elsewhere.
func TestGrantCollectedElsewhereSurvivesItsFirstNode(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		leader := c.Leader()
		distant := c.Others(leader)[0]
		first := locktest.Acquire(c, leader, locktest.Hour)
		original := locktest.LineUp(c, distant, "ATTEMPT", "a")
		c.Cut(distant)
		_ = original.Close()
		locktest.Release(c, leader, first)
		token := locktest.Acquire(c, leader, locktest.Hour, "ATTEMPT", "a")

		c.Heal()
		nodetest.AwaitBlocked(c, distant, 0)
		// Through the same node, this cannot overtake the withdrawal.
		nodetest.Expect(c, distant, "(integer) 1", "LOCK.RENEW", "job", fmt.Sprint(token), locktest.Hour)
		c.CheckDigests()
	})
}
