package sim_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"holdfast/cluster/api"
	"holdfast/test/harness/nodetest"
	"holdfast/test/sim"
)

func TestClientsOfFollowersDoNotNoticeTheLeaderGoing(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]struct {
		strike func(*sim.Cluster, *sim.Node)
		pause  time.Duration // at most
	}{
		"killed":        {kill, sim.ElectionTimeout / 2},
		"stopped":       {stop, sim.ElectionTimeout / 2},
		"cut off":       {cut, 2 * sim.ElectionTimeout},
		"without power": {losePower, 2 * sim.ElectionTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sim.Run(t, func(c *sim.Cluster) {
				c.Form(3)
				leader := c.Leader()
				followers := c.Others(leader)
				load := nodetest.StartCounting(c, followers...)
				struck := time.Now()
				fault.strike(c, leader)
				followers[0].Do("SET", "key", "value")
				expectTook(c, "the next write", struck, 0, fault.pause)
				load.AwaitProgress()
				c.Heal()
				c.StartAll(leader)
				load.Finish(leader)
				c.CheckDigests()
			})
		})
	}
}

func TestRollingRestart(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		load := nodetest.StartCounting(c, c.Nodes...)
		for _, node := range c.Nodes {
			load.StopClients(node)
			node.Do("RAFT", "TRANSFER", node.ID)
			node.Stop()
			load.AwaitProgress()
			c.StartAll(node)
			load.AddClients(node)
		}
		load.Finish(c.Nodes[0])
		c.CheckDigests()
	})
}

func TestNodeWithoutMajorityRefuses(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"leader", "follower"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			sim.Run(t, func(c *sim.Cluster) {
				c.Form(3)
				alone := c.Leader()
				if role == "follower" {
					alone = c.Others(alone)[0]
				}
				alone.Do("SET", "key", "value")
				others := c.Others(alone)
				c.KillAll(others...)

				codes := map[string]string{}
				for _, key := range []string{"first", "second"} {
					reply, err := alone.Try("INCR", key)
					if codes[key] = nodetest.ErrorCode(err); codes[key] != "TRYAGAIN" && codes[key] != "UNCERTAIN" {
						c.Fatalf("INCR = %s, %v; want TRYAGAIN or UNCERTAIN", reply, err)
					}
				}
				asked := time.Now()
				if reply, err := alone.Try("GET", "key"); nodetest.ErrorCode(err) != "TRYAGAIN" {
					c.Fatalf("GET = %s, %v; want TRYAGAIN", reply, err)
				}
				expectTook(c, "the refusal", asked, 0, leaderWait+sim.ElectionTimeout)

				c.StartAll(others...)
				alone.AwaitServing()
				nodetest.ExpectText(c, alone, "value", "GET", "key")
				for key, code := range codes {
					if applied := alone.Do("INCR", key).Int - 1; applied > 1 || applied == 1 && code == "TRYAGAIN" {
						c.Errorf("a write that got %s was applied %d times", code, applied)
					}
				}
				c.CheckDigests()
			})
		})
	}
}

// The others find their links to the leader refused, and replace it long before it
// misses them. Nobody can tell it of that.
func TestDeposedLeaderNeverAnswersAnOldValue(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		old := c.Leader()
		old.Do("SET", "key", "old")
		c.Part(sim.Link{Refuse: true}, old)
		c.Others(old)[0].Do("SET", "key", "new")
		if role := old.Status().Role; role != api.Leader {
			c.Fatalf("the old leader is a %s already, so the read would prove nothing", role)
		}
		if reply, err := old.Try("GET", "key"); nodetest.ErrorCode(err) != "TRYAGAIN" {
			c.Fatalf("GET = %s, %v; want TRYAGAIN", reply, err)
		}

		c.Heal()
		old.AwaitServing()
		nodetest.ExpectText(c, old, "new", "GET", "key")
	})
}

func TestTransferUnderLoad(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		load := nodetest.StartCounting(c, c.Nodes...)
		for _, asked := range c.Nodes {
			for _, target := range c.Nodes {
				asked.Do("RAFT", "TRANSFER", target.ID)
				nodetest.ExpectText(c, target, target.ID, "RAFT", "LEADER")
			}
			before := c.Leader()
			asked.Do("RAFT", "TRANSFER")
			if c.Leader() == before {
				c.Fatalf("%s still leads after RAFT TRANSFER on %s", before.ID, asked.ID)
			}
		}
		load.Finish(c.Nodes[0])
		c.CheckDigests()
	})
}

// Raft's LeadershipTransfer can leave such a node rejecting every write.
func TestALeaderDeposedInATransferCanLeadAgain(t *testing.T) {
	t.Parallel()
	// A transfer takes a few round trips, and the cut falls into each of them.
	for delay := time.Duration(0); delay < 2*time.Millisecond; delay += 400 * time.Microsecond {
		t.Run(fmt.Sprint("cut after ", delay), func(t *testing.T) {
			sim.Run(t, func(c *sim.Cluster) {
				c.Form(3)
				leader := c.Leader()
				transfer := nodetest.Send(c, leader, "RAFT", "TRANSFER", c.Others(leader)[0].ID)
				time.Sleep(delay)
				c.Cut(leader)
				_, _ = nodetest.Receive(c, transfer) // it may have been in time
				c.Eventually("the leader to step down", func() error {
					if leader.Status().Role == api.Leader {
						return errors.New("it leads")
					}
					return nil
				})
				c.Heal()
				c.Eventually("it to lead again", func() error {
					_, err := leader.Try("RAFT", "TRANSFER", leader.ID)
					return err
				})
				nodetest.ExpectInt(c, leader, 1, "INCR", "n")
			})
		})
	}
}

// Two nodes that cannot see each other stand in the same term. Raft leaves the loser a
// candidate until its timer runs out, and a candidate cannot be told to stand.
func TestATransferReachesTheLoserOfAnElection(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.KillAll(c.Form(3)...)
		rivals, voter := c.Nodes[:2], c.Nodes[2]
		c.Impair(rivals[:1], rivals[1:], sim.Link{Refuse: true})
		for _, rival := range rivals {
			c.SetDistance(rival, voter, 5*time.Millisecond)
		}
		elected := c.Watch(sim.Elected)
		for _, node := range c.Nodes {
			node.Start()
		}
		winner := elected(sim.Patience)
		c.Heal()
		loser := c.Others(winner, voter)[0]
		winner.Do("RAFT", "TRANSFER", loser.ID)
		nodetest.ExpectText(c, winner, loser.ID, "RAFT", "LEADER")
	})
}

func TestAppendsLeaveAConnectionThatHasGoneSilent(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(2)
		leader := c.Leader()
		leader.Do("SET", "k", strings.Repeat("v", 100_000))
		c.SilenceBusiest(leader)
		began := time.Now()
		leader.Do("SET", "k", "v")
		expectTook(c, "a write", began, time.Second, 2*time.Second)
	})
}
