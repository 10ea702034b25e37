package sim_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"holdfast/server/client"
	"holdfast/test/harness/nodetest"
	"holdfast/test/sim"
)

// lineUp blocks two clients on each node, taking turns.
func lineUp(t testing.TB, nodes []*sim.Node) (line []*client.Conn) {
	t.Helper()
	for i := range 2 * len(nodes) {
		line = append(line, nodetest.Block(t, nodes[i%len(nodes)], "BLPOP", "queue", "0"))
	}
	return line
}

func expectServedInOrder(t testing.TB, pusher *sim.Node, line []*client.Conn) {
	t.Helper()
	push := []string{"RPUSH", "queue"}
	for i := range len(line) + 1 {
		push = append(push, fmt.Sprint("item ", i))
	}
	pusher.Do(push...)
	for i, conn := range line {
		nodetest.ExpectPopped(t, conn, fmt.Sprint("item ", i))
	}
	nodetest.ExpectInt(t, pusher, 1, "LLEN", "queue")
}

func TestWaitersAreServedInArrivalOrderAcrossNodes(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		expectServedInOrder(c, c.Followers()[0], lineUp(c, c.Nodes))
		c.CheckDigests()
	})
}

func TestWaitersKeepTheirPlacesThroughATransfer(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		line := lineUp(c, c.Nodes)
		c.Leader().Do("RAFT", "TRANSFER")
		expectServedInOrder(c, c.Followers()[0], line)
		c.CheckDigests()
	})
}

func TestWaitersKeepTheirPlacesWhenTheLeaderIsKilled(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		leader := c.Leader()
		followers := c.Others(leader)
		line := lineUp(c, followers)
		time.Sleep(2 * sim.ElectionTimeout) // for some probes, which the next test goes without
		sent, timed := time.Now(), nodetest.Send(c, followers[0], "BLPOP", "nothing", "1")
		leader.Kill()
		if reply, err := nodetest.Receive(c, timed); err != nil || reply.String() != "(nil)" {
			c.Fatalf("BLPOP with a time-out = %s, %v; want nil", reply, err)
		}
		expectTook(c, "the time-out", sent, time.Second, time.Second+sim.ElectionTimeout/2)
		expectServedInOrder(c, followers[1], line)
		c.CheckDigests()
	})
}

// The leader dies before the first regular probe that would tell the others its time.
func TestALeaderThatDiesYoungIsNotTakenForAStopOfAllNodes(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.KillAll(c.Form(3)...)
		elected := c.Watch(sim.Elected)
		for _, node := range c.Nodes {
			node.Start()
		}
		leader := elected(sim.Patience)
		followers := c.Others(leader)
		var line []*client.Conn
		for _, follower := range followers {
			follower.Do("EXISTS", "queue") // returns as soon as it serves
			line = append(line, nodetest.Send(c, follower, "BLPOP", "queue", "0"))
			time.Sleep(moment / 2)
		}
		leader.Kill()
		expectServedInOrder(c, followers[1], line)
	})
}

func TestWaiterIsWithdrawnWhenItsClientDisconnects(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		followers := c.Followers()
		gone := nodetest.Block(c, followers[0], "BLPOP", "queue", "0")
		next := nodetest.Block(c, followers[1], "BLPOP", "queue", "0")
		_ = gone.Close()
		nodetest.AwaitBlocked(c, followers[0], 0)
		// Through the same node, the push cannot overtake the withdrawal.
		expectServedInOrder(c, followers[0], []*client.Conn{next})
	})
}

func TestWaitersAreWithdrawnWhenTheirNodeDies(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		leader := c.Leader()
		doomed := c.Others(leader)[0]
		nodetest.Block(c, doomed, "BLPOP", "queue", "0")
		doomed.Kill()
		time.Sleep(moment)
		expectServedInOrder(c, leader, nil)
	})
}

func TestAnEvictedReaderMissesNoEntryOfItsStream(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		leader := c.Leader()
		follower := c.Others(leader)[0]
		reader := nodetest.Block(c, follower, "XREAD", "BLOCK", "0", "STREAMS", "events", "$")
		subscribe(c, follower, "SUBSCRIBE", "news") // evicted with the reader, and the leader shows that
		evict(c, follower)
		awaitSubscribers(c, leader, 0)
		leader.Do("XADD", "events", "1-1", "while", "evicted")
		c.Heal()
		if reply, err := nodetest.Receive(c, reader); err != nil || !strings.Contains(reply.String(), "1-1") {
			c.Fatalf("XREAD = %s, %v; want the entry 1-1", reply, err)
		}
	})
}

func TestNothingIsHandedToTheWaitersOfAClusterThatWasDown(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		lineUp(c, c.Nodes)
		c.KillAll(c.Nodes...)
		c.StartAll(c.Nodes[:2]...)
		c.Nodes[0].Do("RPUSH", "queue", "job")
		nodetest.ExpectInt(c, c.Nodes[1], 1, "LLEN", "queue")
	})
}
