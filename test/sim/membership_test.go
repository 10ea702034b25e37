package sim_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"holdfast/cluster"
	"holdfast/test/harness/nodetest"
	"holdfast/test/sim"
)

func expectRemoved(c *sim.Cluster, node *sim.Node) {
	c.Helper()
	if node.AwaitExit(); !errors.Is(node.Err(), cluster.ErrRemoved) {
		c.Fatalf("%s ended with %v; want it to know that it was removed", node, node.Err())
	}
}

func startStandby(c *sim.Cluster) *sim.Node {
	node := c.Add()
	node.Standby = true
	node.Start()
	time.Sleep(moment) // until it listens
	return node
}

func TestEveryFounderIsReplacedUnderLoad(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		compactLogs(c, c.Nodes...)
		load := nodetest.StartCounting(c, c.Nodes...)
		for _, founder := range slices.Clone(c.Nodes) {
			successor := c.Join(founder)
			c.AwaitVoters(c.Running()...)
			load.AddClients(successor)
			load.StopClients(founder)
			successor.Do("RAFT", "LEAVE", founder.ID)
			expectRemoved(c, founder)
			c.AwaitVoters(c.Running()...)
			load.AwaitProgress()
		}
		successors := c.Running()
		load.Finish(successors[0])
		c.CheckDigests()

		// Their --join flags name only nodes that have gone.
		c.KillAll(successors...)
		c.StartAll(successors...)
		nodetest.ExpectText(c, successors[2], "value", "GET", "string")
		c.CheckDigests()
	})
}

func TestWipedNodeReturnsWithItsOldFlags(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		wiped := c.Leader()
		others := c.Others(wiped)
		load := nodetest.StartCounting(c, others...)
		wiped.Wipe()
		c.StartAll(wiped)
		c.AwaitVoters(c.Nodes...)
		load.Finish(wiped)
		c.CheckDigests()

		others[0].Kill() // now its vote is needed
		nodetest.ExpectInt(c, c.Leader(), 1, "INCR", "after")
	})
}

// A write is on two nodes. One of them loses its disk while the other is down.
// If the wiped node could vote, it would elect the third, which lacks the write.
func TestWipedNodeDoesNotVoteAsItsOldSelf(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		lagging, wiped, keeper := c.Nodes[0], c.Nodes[1], c.Nodes[2]
		lagging.Kill()
		c.Leader().Do("SET", "key", "acknowledged")
		c.KillAll(wiped, keeper)
		wiped.Wipe()
		wiped.Start()
		lagging.Start()
		time.Sleep(moment) // until they listen
		for range 2 {
			if reply, err := lagging.Try("GET", "key"); err == nil {
				c.Fatalf("GET = %s with one real member of three", reply)
			}
		}
		c.StartAll(keeper)
		c.AwaitVoters(c.Nodes...)
		nodetest.ExpectText(c, wiped, "acknowledged", "GET", "key")
		c.CheckDigests()
	})
}

func TestALearnerIsPromotedThoughItsJoinIsRepeated(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(1)
		joiner := startStandby(c)
		c.Eventually("the promotion", func() error {
			c.Nodes[0].Do("RAFT", "JOIN", joiner.ID, joiner.PeerAddr())
			if voters := c.Nodes[0].Status().Voters; voters != 2 {
				return fmt.Errorf("there are %d voters", voters)
			}
			return nil
		})
		c.AwaitVoters(c.Nodes...)
	})
}

func TestAMemberThatMovedFindsALeaderThatJoinedMeanwhile(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		leader := c.Leader()
		mover := c.Others(leader)[0]
		mover.Kill()
		newcomer := c.Join(leader)
		leader.Do("RAFT", "TRANSFER", newcomer.ID)
		mover.Move()
		mover.InitialCluster = nil
		c.StartAll(mover)
		c.AwaitVoters(c.Nodes...)
	})
}
