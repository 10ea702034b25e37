package sim_test

import (
	"testing"

	"holdfast/test/harness/nodetest"
	"holdfast/test/sim"
)

func TestEveryNodeDescribesTheCluster(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		for _, asked := range c.Nodes {
			asked.Do("RAFT", "TRANSFER", asked.ID)
			nodetest.ExpectText(c, asked, asked.ID, "RAFT", "LEADER")
			members := asked.Do("RAFT", "NODES")
			for i, node := range c.Nodes {
				role := "follower"
				if node == asked {
					role = "leader"
				}
				fields := members.Items[i].Map()
				for name, want := range map[string]string{"id": node.ID, "role": role, "addr": node.Addr(), "peer-addr": node.PeerAddr()} {
					if fields[name].Text != want {
						c.Errorf("%s: member %d has %s %s, want %q", asked.ID, i, name, fields[name], want)
					}
				}
			}
		}
	})
}

func TestLeaderLeavesUnderLoad(t *testing.T) {
	t.Parallel()
	for _, via := range []string{"itself", "a follower"} {
		t.Run("through "+via, func(t *testing.T) {
			t.Parallel()
			sim.Run(t, func(c *sim.Cluster) {
				c.Form(3)
				leader := c.Leader()
				others := c.Others(leader)
				load := nodetest.StartCounting(c, others...)
				if via == "itself" {
					nodetest.ExpectText(c, leader, "OK", "RAFT", "LEAVE")
				} else {
					nodetest.ExpectText(c, others[0], "OK", "RAFT", "LEAVE", leader.ID)
				}
				expectRemoved(c, leader)
				c.AwaitVoters(others...)
				load.Finish(others[0])
				c.CheckDigests()
			})
		})
	}
}

func TestDeadNodeIsRemovedAndLearnsOfItOnReturn(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		dead := c.Leader()
		dead.Kill()
		c.Followers()[0].Do("RAFT", "LEAVE", dead.ID)
		c.AwaitVoters(c.Running()...)

		load := nodetest.StartCounting(c, c.Running()...)
		dead.Start()
		expectRemoved(c, dead)
		load.Finish(c.Leader())
	})
}

func TestClusterShrinksToOneNode(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		last := c.Followers()[0]
		last.Do("SET", "key", "value")
		for _, node := range c.Others(last) {
			last.Do("RAFT", "LEAVE", node.ID)
			expectRemoved(c, node)
		}
		nodetest.ExpectRefusal(c, last, "", "RAFT", "LEAVE")
		nodetest.ExpectRefusal(c, last, "", "RAFT", "TRANSFER")
		last.Kill()
		c.StartAll(last)
		nodetest.ExpectText(c, last, "value", "GET", "key")
		c.AwaitVoters(last)
	})
}

func TestRefusedChangesChangeNothing(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		leader := c.Leader()
		follower, dead := c.Others(leader)[0], c.Others(leader)[1]
		absent := c.Add()
		nodetest.ExpectRefusal(c, follower, "nobody", "RAFT", "LEAVE", "nobody")
		nodetest.ExpectRefusal(c, follower, "nobody", "RAFT", "TRANSFER", "nobody")
		nodetest.ExpectRefusal(c, follower, absent.PeerAddr(), "RAFT", "JOIN", absent.ID, absent.PeerAddr())
		nodetest.ExpectRefusal(c, follower, "", "RAFT", "JOIN", "alias", leader.PeerAddr())
		nodetest.ExpectRefusal(c, follower, "", "RAFT", "JOIN", "n9", "no address")

		dead.Kill()
		nodetest.ExpectRefusal(c, follower, dead.ID, "RAFT", "TRANSFER", dead.ID)
		for _, asked := range c.Running() {
			nodetest.ExpectRefusal(c, asked, "majority", "RAFT", "LEAVE", follower.ID)
			nodetest.ExpectRefusal(c, asked, "majority", "RAFT", "LEAVE", leader.ID)
		}
		nodetest.ExpectInt(c, follower, 1, "INCR", "after")
		c.StartAll(dead)
		c.AwaitVoters(leader, follower, dead)
	})
}

func TestStandbyWaitsForRaftJoin(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		follower := c.Followers()[0]
		follower.Do("SET", "key", "value")
		standby := startStandby(c)
		if reply, err := standby.Try("SET", "key", "other"); nodetest.ErrorCode(err) != "LOADING" && nodetest.ErrorCode(err) != "TRYAGAIN" {
			c.Fatalf("SET on a standby = %s, %v; want LOADING or TRYAGAIN", reply, err)
		}

		nodetest.ExpectRefusal(c, follower, standby.ID, "RAFT", "JOIN", "misnamed", standby.PeerAddr())
		for range 2 { // a repeat is harmless
			nodetest.ExpectText(c, follower, "OK", "RAFT", "JOIN", standby.ID, standby.PeerAddr())
		}
		c.AwaitVoters(c.Nodes...)
		standby.Stop()
		c.StartAll(standby)
		nodetest.ExpectText(c, standby, "value", "GET", "key")
		c.CheckDigests()
	})
}

func TestNodeOfAnotherClusterCannotBeJoined(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(1)
		member, stranger := c.Nodes[0], c.Add()
		stranger.Start()
		c.AwaitVoters(stranger)
		stranger.Do("SET", "key", "its own")
		nodetest.ExpectRefusal(c, member, "cluster", "RAFT", "JOIN", stranger.ID, stranger.PeerAddr())
		nodetest.ExpectText(c, stranger, "its own", "GET", "key")
		c.AwaitVoters(member)
	})
}
