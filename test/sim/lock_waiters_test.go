package sim_test

import (
	"testing"
	"time"

	"holdfast/server/client"
	"holdfast/test/harness/locktest"
	"holdfast/test/harness/nodetest"
	"holdfast/test/sim"
)

func TestWaiterThatTimesOutIsWithdrawn(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		token := locktest.Acquire(c, c.Nodes[0], locktest.Hour)
		// The time-out comes with a repeat of the attempt, once the others stand behind it.
		locktest.LineUp(c, c.Nodes[0], "ATTEMPT", "impatient")
		second, third := locktest.LineUp(c, c.Nodes[1]), locktest.LineUp(c, c.Nodes[2])
		const wait = 200 * time.Millisecond
		sent := time.Now()
		nodetest.Expect(c, c.Nodes[1], "(nil)", "LOCK.ACQUIRE", "job", locktest.Hour, "ATTEMPT", "impatient", "WAIT", ms(wait))
		expectTook(c, "the wait", sent, wait, wait+moment)
		locktest.ExpectServedInOrder(c, c.Nodes[0], token, second, third)
		c.CheckDigests()
	})
}

func TestWaiterThatDisconnectsIsWithdrawn(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		token := locktest.Acquire(c, c.Nodes[0], locktest.Hour)
		first, second, third := locktest.LineUp(c, c.Nodes[0]), locktest.LineUp(c, c.Nodes[1]), locktest.LineUp(c, c.Nodes[2])
		_ = first.Close()
		locktest.AwaitWaiters(c, c.Nodes[1], 2)
		locktest.ExpectServedInOrder(c, c.Nodes[1], token, second, third)
		c.CheckDigests()
	})
}

func TestWaiterThatLosesItsNodeIsWithdrawn(t *testing.T) {
	t.Parallel()
	follower := func(c *sim.Cluster) *sim.Node { return c.Followers()[0] }
	for name, fault := range map[string]struct {
		victim func(*sim.Cluster) *sim.Node
		strike func(*sim.Cluster, *sim.Node)
		within time.Duration
	}{
		"follower killed":  {follower, kill, sim.ElectionTimeout / 2},
		"follower cut off": {follower, cut, peerTimeout + 2*sim.ElectionTimeout},
		"leader killed":    {(*sim.Cluster).Leader, kill, sim.ElectionTimeout / 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sim.Run(t, func(c *sim.Cluster) {
				c.Form(3)
				victim := fault.victim(c)
				others := c.Others(victim)
				token := locktest.Acquire(c, others[0], locktest.Hour)
				locktest.LineUp(c, victim)
				second, third := locktest.LineUp(c, others[0]), locktest.LineUp(c, others[1])
				struck := time.Now()
				fault.strike(c, victim)
				locktest.AwaitWaiters(c, others[0], 2)
				expectTook(c, "the withdrawal", struck, 0, fault.within)
				locktest.ExpectServedInOrder(c, others[1], token, second, third)
				c.Heal()
				c.CheckDigests()
			})
		})
	}
}

func TestHandOverCostsOneCommit(t *testing.T) {
	t.Parallel()
	const handOvers = 30
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		token := locktest.Acquire(c, c.Nodes[0], locktest.Hour)
		var line []*client.Conn
		for i := range handOvers {
			line = append(line, locktest.LineUp(c, c.Nodes[i%len(c.Nodes)]))
		}
		leader := c.Leader()
		before := leader.InfoInt("raft", "raft_last_index")
		for i, waiter := range line {
			locktest.Release(c, c.Nodes[i%len(c.Nodes)], token)
			token = locktest.Granted(c, waiter, token)
		}
		if entries := leader.InfoInt("raft", "raft_last_index") - before; entries != handOvers {
			c.Fatalf("%d hand-overs took %d entries", handOvers, entries)
		}
	})
}
