package sim_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"holdfast/cluster"
	"holdfast/server/client"
	"holdfast/test/harness/nodetest"
	"holdfast/test/sim"
)

// grow founds a cluster, joins nodes up to size, and draws ID 1.
func grow(c *sim.Cluster, founders, size int) {
	c.Helper()
	c.Form(founders)
	for range size - founders {
		c.Join(c.Nodes[0])
	}
	c.AwaitVoters(c.Nodes...)
	c.Nodes[0].Do("SEQ.NEXT", "orders")
}

// expectNextID takes the first ID that the node gives out, however soon.
func expectNextID(c *sim.Cluster, n *sim.Node, want int64) {
	c.Helper()
	var id client.Value
	c.Eventually("an ID from "+n.ID, func() (err error) {
		id, err = n.Try("SEQ.NEXT", "orders")
		return err
	})
	if id.Int != want {
		c.Fatalf("%s gave out ID %d, want %d", n, id.Int, want)
	}
}

func TestWipedNodeRejoinsWhateverItsFlags(t *testing.T) {
	for name, setFlags := range map[string]func(*sim.Node){
		"only founder":   func(*sim.Node) {},
		"no flags":       func(n *sim.Node) { n.InitialCluster = nil },
		"standby":        func(n *sim.Node) { n.InitialCluster, n.Standby = nil, true },
		"seeds are gone": func(n *sim.Node) { n.InitialCluster, n.Join = nil, []string{"gone:16379"} },
	} {
		t.Run(name, func(t *testing.T) {
			sim.Run(t, func(c *sim.Cluster) {
				grow(c, 1, 3)
				n := c.Nodes[0]
				n.Wipe()
				setFlags(n)
				n.Start()
				expectNextID(c, n, 2)
				c.AwaitVoters(c.Nodes...)
			})
		})
	}
}

// While a host is down, calls to it get no answer at all, and come seldom.
func TestWipedFounderIsCalledInTimeAfterAReboot(t *testing.T) {
	sim.Run(t, func(c *sim.Cluster) {
		grow(c, 1, 3)
		n := c.Nodes[0]
		for i := range int64(12) {
			n.LosePower()
			time.Sleep(4*time.Second + time.Duration(i)*100*time.Millisecond)
			n.Wipe()
			n.Start()
			expectNextID(c, n, 2+i)
			c.AwaitVoters(c.Nodes...)
		}
	})
}

// A host that is replaced behind a firewall closes none of its connections.
func TestWipedFounderIsCalledInTimeThoughItsConnectionsAreSilent(t *testing.T) {
	sim.Run(t, func(c *sim.Cluster) {
		for range 3 {
			c.Add().ElectionTimeout = 2 * time.Second
		}
		n := c.Nodes[0]
		c.Found(n)
		for _, joiner := range c.Nodes[1:] {
			joiner.Join = []string{n.PeerAddr()}
			joiner.Start()
		}
		for i := range int64(6) {
			c.AwaitVoters(c.Nodes...)
			expectNextID(c, n, 1+i)
			time.Sleep(time.Duration(i) * 90 * time.Millisecond)
			c.Silence(n)
			n.Wipe()
			n.Start()
		}
	})
}

func TestThreeWipedFoundersOfSevenRejoin(t *testing.T) {
	sim.Run(t, func(c *sim.Cluster) {
		grow(c, 3, 7)
		for _, step := range []func(*sim.Node){(*sim.Node).Wipe, (*sim.Node).Start} {
			for _, n := range c.Nodes[:3] {
				step(n)
			}
		}
		expectNextID(c, c.Nodes[0], 2)
		c.AwaitVoters(c.Nodes...)
	})
}

func TestWipedFounderWaitsForAClusterWithoutALeader(t *testing.T) {
	sim.Run(t, func(c *sim.Cluster) {
		grow(c, 1, 3)
		n := c.Nodes[0]
		n.Wipe()
		c.Nodes[1].Kill()
		n.Start()
		time.Sleep(3 * time.Second)
		c.Nodes[2].Kill() // so the calls end
		time.Sleep(sim.Patience)
		if id := n.Folder().Cluster; id != "" {
			c.Fatalf("it has founded %s", id)
		}
		c.Nodes[1].Start()
		c.Nodes[2].Start()
		expectNextID(c, n, 2)
	})
}

func TestFoundersStartAnewOnceTheLastIsWiped(t *testing.T) {
	sim.Run(t, func(c *sim.Cluster) {
		grow(c, 3, 3)
		c.Nodes[1].Kill() // so nobody is admitted meanwhile
		for _, n := range c.Nodes {
			n.Wipe()
			n.Start()
			time.Sleep(3 * time.Second)
		}
		expectNextID(c, c.Nodes[0], 1)
	})
}

func TestWipedFounderWithoutTheSecretStops(t *testing.T) {
	sim.Run(t, func(c *sim.Cluster) {
		grow(c, 1, 3)
		n, secret := c.Nodes[0], c.Nodes[0].Secret
		n.Wipe()
		n.Secret = "the one that a new folder makes up"
		n.Start()
		if n.AwaitExit(); !strings.Contains(fmt.Sprint(n.Err()), "give it that cluster's secret") || n.Folder().Cluster != "" {
			c.Fatalf("it has ended with %v, in the cluster %q", n.Err(), n.Folder().Cluster)
		}
		n.Secret = secret
		n.Start()
		expectNextID(c, n, 2)
	})
}

// foundInIsolation wipes some nodes, and lets them form a cluster where no call reaches them.
func foundInIsolation(c *sim.Cluster, nodes ...*sim.Node) {
	c.Helper()
	c.Cut(nodes...)
	for _, n := range nodes {
		n.Wipe()
	}
	for _, n := range nodes {
		n.Start()
	}
	c.AwaitVoters(nodes...)
}

func TestSecondClusterStopsWhenItIsCalled(t *testing.T) {
	for _, shape := range []struct{ founders, wiped, size int }{{1, 1, 3}, {3, 3, 7}, {1, 3, 7}} {
		t.Run(fmt.Sprintf("%+v", shape), func(t *testing.T) {
			sim.Run(t, func(c *sim.Cluster) {
				grow(c, shape.founders, shape.size)
				second := c.Nodes[:shape.wiped]
				foundInIsolation(c, second...)
				c.Heal()
				time.Sleep(1200 * time.Millisecond)
				for _, n := range second {
					if !errors.Is(n.Err(), cluster.ErrSecondCluster) {
						c.Fatalf("%s has not stopped as a second cluster: %v", n, n.Err())
					}
				}

				c.Cut(second...) // it must not need another call
				for _, n := range second {
					n.Start()
					if n.AwaitExit(); !errors.Is(n.Err(), cluster.ErrSecondCluster) {
						c.Fatalf("started again, %s has ended with %v", n, n.Err())
					}
				}

				c.Heal()
				for _, n := range second {
					n.Wipe()
					n.Start()
				}
				expectNextID(c, second[0], 2)
				c.AwaitVoters(c.Nodes...)
			})
		})
	}
}

func TestRemainsOfASecondClusterStopNoNodeThatHasRejoined(t *testing.T) {
	sim.Run(t, func(c *sim.Cluster) {
		grow(c, 3, 7)
		foundInIsolation(c, c.Nodes[:3]...)
		uncalled, n := c.Nodes[0], c.Nodes[1]
		c.Nodes[3].Do("RAFT", "LEAVE", uncalled.ID)
		time.Sleep(5 * time.Second) // the last calls for it end
		c.Heal()
		n.AwaitExit()
		c.Nodes[2].AwaitExit()
		time.Sleep(2 * time.Second)
		n.Wipe()
		n.Start()
		time.Sleep(sim.Patience)
		if !uncalled.Up() {
			c.Fatalf("nothing is left of the second cluster: %v", uncalled.Err())
		}
		expectNextID(c, n, 2)
	})
}

func TestStrangerWithoutTheSecretStopsNoServingNode(t *testing.T) {
	sim.Run(t, func(c *sim.Cluster) {
		grow(c, 1, 3)
		n := c.Nodes[0]
		n.Secret = "another secret"
		foundInIsolation(c, n)
		c.Heal()
		time.Sleep(sim.Patience)
		n.Do("SET", "k", "v")
		if warnings := strings.Count(n.Log(), "another cluster expects one of its members"); warnings != 1 {
			c.Errorf("it has logged the calls %d times", warnings)
		}
	})
}

func TestJoinerAppliesAgainIfItsAdmissionIsLost(t *testing.T) {
	sim.Run(t, func(c *sim.Cluster) {
		founders := c.Form(3)
		leader, joiner := c.Leader(), c.Add()
		joiner.Standby = true
		joiner.Start()
		time.Sleep(time.Second)
		logging := c.Watch(sim.Changed)
		nodetest.SendOn(c, leader.Dial(), "RAFT", "JOIN", joiner.ID, joiner.PeerAddr())
		logging(time.Second)
		c.Cut(leader, joiner)
		if time.Sleep(sim.ElectionTimeout); joiner.Folder().Cluster == "" {
			c.Fatal("the joiner has not been enlisted")
		}
		leader.LosePower()
		c.Heal()
		c.Leader()
		leader.Start()
		c.AwaitVoters(append(founders, joiner)...)
	})
}

func TestNodesThatStartTogetherStandWithoutWaitingForATimer(t *testing.T) {
	sim.Run(t, func(c *sim.Cluster) {
		nodes := c.Form(5)
		time.Sleep(time.Second)
		c.KillAll(nodes...)
		voted := c.Watch(sim.Voted)
		for _, n := range nodes {
			n.Start()
		}
		// Now and then two stand at once, and leave the election to the timers after all.
		if voted(sim.ElectionTimeout/2) == nil {
			c.Error("nobody stands for election")
		}
		c.AwaitVoters(nodes...)
	})
}

func TestInfoShowsACandidate(t *testing.T) {
	sim.Run(t, func(c *sim.Cluster) {
		n := c.Form(3)[0]
		c.Cut(n)
		time.Sleep(10 * sim.ElectionTimeout)
		if info := n.Do("INFO", "raft").Text; !strings.Contains(info, "raft_role:candidate\r\n") {
			c.Errorf("a node that stands for election shows:\n%s", info)
		}
	})
}
