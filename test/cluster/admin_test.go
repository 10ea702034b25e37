package cluster

import (
	"testing"

	"holdfast/test/harness"
)

func TestEveryNodeDescribesTheCluster(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	c.AwaitVoters(c.Nodes...)
	for _, asked := range c.Nodes {
		asked.Do("RAFT", "TRANSFER", asked.ID)
		expectText(t, asked, asked.ID, "RAFT", "LEADER")
		members := asked.Do("RAFT", "NODES")
		for i, node := range c.Nodes {
			role := "follower"
			if node == asked {
				role = "leader"
			}
			fields := members.Items[i].Map()
			for name, want := range map[string]string{"id": node.ID, "role": role, "addr": node.Addr, "peer-addr": node.PeerAddr} {
				if fields[name].Text != want {
					t.Errorf("%s: member %d has %s %s, want %q", asked.ID, i, name, fields[name], want)
				}
			}
		}
	}
}

func TestTransferUnderLoad(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	load := startCounting(t, c.Nodes...)
	for _, asked := range c.Nodes {
		for _, target := range c.Nodes {
			asked.Do("RAFT", "TRANSFER", target.ID)
			expectText(t, target, target.ID, "RAFT", "LEADER")
		}
		before := c.Leader()
		asked.Do("RAFT", "TRANSFER")
		if c.Leader() == before {
			t.Fatalf("%s still leads after RAFT TRANSFER on %s", before.ID, asked.ID)
		}
	}
	load.finish(c.Nodes[0])
	c.CheckDigests()
}

func TestLeaderLeavesUnderLoad(t *testing.T) {
	t.Parallel()
	for _, via := range []string{"itself", "a follower"} {
		t.Run("through "+via, func(t *testing.T) {
			t.Parallel()
			c := harness.Start(t, 3, timing)
			leader := c.Leader()
			others := c.Except(leader)
			load := startCounting(t, others...)
			if via == "itself" {
				expectText(t, leader, "OK", "RAFT", "LEAVE")
			} else {
				expectText(t, others[0], "OK", "RAFT", "LEAVE", leader.ID)
			}
			expectRemoved(t, leader)
			c.AwaitVoters(others...)
			load.finish(others[0])
			c.CheckDigests()
		})
	}
}

func TestDeadNodeIsRemovedAndLearnsOfItOnReturn(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	dead := c.Leader()
	dead.Kill()
	c.Followers()[0].Do("RAFT", "LEAVE", dead.ID)
	c.AwaitVoters(c.Awake()...)

	load := startCounting(t, c.Awake()...)
	dead.Launch()
	expectRemoved(t, dead)
	load.finish(c.Leader())
}

func TestClusterShrinksToOneNode(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	last := c.Followers()[0]
	last.Do("SET", "key", "value")
	for _, node := range c.Except(last) {
		last.Do("RAFT", "LEAVE", node.ID)
		expectRemoved(t, node)
	}
	expectRefusal(t, last, "", "RAFT", "LEAVE")
	expectRefusal(t, last, "", "RAFT", "TRANSFER")
	last.Kill()
	harness.StartAll(last)
	expectText(t, last, "value", "GET", "key")
	c.AwaitVoters(last)
}

func TestRefusedChangesChangeNothing(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	leader := c.Leader()
	follower, dead := c.Except(leader)[0], c.Except(leader)[1]
	absent := c.Add()
	expectRefusal(t, follower, "nobody", "RAFT", "LEAVE", "nobody")
	expectRefusal(t, follower, "nobody", "RAFT", "TRANSFER", "nobody")
	expectRefusal(t, follower, absent.PeerAddr, "RAFT", "JOIN", absent.ID, absent.PeerAddr)
	expectRefusal(t, follower, "", "RAFT", "JOIN", "alias", leader.PeerAddr)
	expectRefusal(t, follower, "", "RAFT", "JOIN", "n9", "no address")

	dead.Kill()
	expectRefusal(t, follower, dead.ID, "RAFT", "TRANSFER", dead.ID)
	for _, asked := range c.Awake() {
		expectRefusal(t, asked, "majority", "RAFT", "LEAVE", follower.ID)
		expectRefusal(t, asked, "majority", "RAFT", "LEAVE", leader.ID)
	}
	expectInt(t, follower, 1, "INCR", "after")
	harness.StartAll(dead)
	c.AwaitVoters(leader, follower, dead)
}

func TestStandbyWaitsForRaftJoin(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	follower := c.Followers()[0]
	follower.Do("SET", "key", "value")
	standby := c.Add(timing, "--standby", "--cluster-secret", harness.Secret)
	standby.Start()
	if reply, err := standby.Try("SET", "key", "other"); errorCode(err) != "LOADING" && errorCode(err) != "TRYAGAIN" {
		t.Fatalf("SET on a standby = %s, %v; want LOADING or TRYAGAIN", reply, err)
	}

	expectRefusal(t, follower, standby.ID, "RAFT", "JOIN", "misnamed", standby.PeerAddr)
	for range 2 { // a repeat is harmless
		expectText(t, follower, "OK", "RAFT", "JOIN", standby.ID, standby.PeerAddr)
	}
	c.AwaitVoters(c.Nodes...)
	standby.Stop()
	harness.StartAll(standby)
	expectText(t, standby, "value", "GET", "key")
	c.CheckDigests()
}

func TestNodeOfAnotherClusterCannotBeJoined(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 1, timing)
	member, stranger := c.Nodes[0], c.Add(timing, "--cluster-secret", harness.Secret)
	harness.StartAll(stranger)
	stranger.Do("SET", "key", "its own")
	expectRefusal(t, member, "cluster", "RAFT", "JOIN", stranger.ID, stranger.PeerAddr)
	expectText(t, stranger, "its own", "GET", "key")
	c.AwaitVoters(member)
}
