package coordination

import (
	"fmt"
	"testing"
	"time"

	"holdfast/server/client"
	"holdfast/test/harness"
)

func TestWaiterThatTimesOutIsWithdrawn(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3)
	token := acquire(t, c.Nodes[0], hour)
	// The time-out is set last, so that the others are sure to be behind it.
	lineUp(t, c.Nodes[0], "ATTEMPT", "impatient")
	second, third := lineUp(t, c.Nodes[1]), lineUp(t, c.Nodes[2])
	const wait = 200 * time.Millisecond
	sent := time.Now()
	expect(t, c.Nodes[1], "(nil)", "LOCK.ACQUIRE", "job", hour, "ATTEMPT", "impatient", "WAIT", ms(wait))
	expectNotEarly(t, sent, wait)
	expectServedInOrder(t, c.Nodes[0], token, second, third)
	c.CheckDigests()
}

func TestWaiterThatDisconnectsIsWithdrawn(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3)
	token := acquire(t, c.Nodes[0], hour)
	first, second, third := lineUp(t, c.Nodes[0]), lineUp(t, c.Nodes[1]), lineUp(t, c.Nodes[2])
	_ = first.Close()
	awaitWaiters(t, c.Nodes[1], 2)
	expectServedInOrder(t, c.Nodes[1], token, second, third)
	c.CheckDigests()
}

func TestWaiterThatLosesItsNodeIsWithdrawn(t *testing.T) {
	t.Parallel()
	follower := func(c *harness.Cluster) *harness.Node { return c.Followers()[0] }
	for name, fault := range map[string]struct {
		victim func(*harness.Cluster) *harness.Node
		strike func(*harness.Node)
	}{
		"follower killed": {follower, (*harness.Node).Kill},
		"follower frozen": {follower, (*harness.Node).Pause},
		"leader killed":   {(*harness.Cluster).Leader, (*harness.Node).Kill},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := harness.Start(t, 3)
			victim := fault.victim(c)
			others := c.Except(victim)
			token := acquire(t, others[0], hour)
			lineUp(t, victim)
			second, third := lineUp(t, others[0]), lineUp(t, others[1])
			fault.strike(victim)
			awaitWaiters(t, others[0], 2)
			expectServedInOrder(t, others[1], token, second, third)
			c.CheckDigests()
		})
	}
}

func TestHandOverCostsOneCommit(t *testing.T) {
	t.Parallel()
	const handOvers = 30
	c := harness.Start(t, 3)
	// An election, or a node that tidies up when idle, adds entries of its own.
	harness.Eventually(t, "hand-overs of one entry each", func() error {
		token := acquire(t, c.Nodes[0], hour)
		var line []*client.Conn
		for i := range handOvers {
			line = append(line, lineUp(t, c.Nodes[i%len(c.Nodes)]))
		}
		leader := c.Leader()
		before := leader.InfoInt("raft", "raft_last_index")
		for i, waiter := range line {
			release(t, c.Nodes[i%len(c.Nodes)], token)
			token = granted(t, waiter, token)
		}
		entries := leader.InfoInt("raft", "raft_last_index") - before
		release(t, leader, token)
		if entries != handOvers {
			return fmt.Errorf("%d hand-overs took %d entries", handOvers, entries)
		}
		return nil
	})
}
