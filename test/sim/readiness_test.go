package sim_test

import (
	"testing"
	"time"

	"holdfast/test/harness/nodetest"
	"holdfast/test/sim"
)

const holdLimit = 5 * time.Second

// expectAtOnce requires a reply with that error code, or none, before any wait could have ended.
func expectAtOnce(c *sim.Cluster, node *sim.Node, code string, command ...string) {
	c.Helper()
	if reply, err := node.Ask(100*time.Millisecond, command...); nodetest.ErrorCode(err) != code || code == "" && err != nil {
		c.Fatalf("%v on %s = %s, %v; want the code %q", command, node, reply, err, code)
	}
}

func TestTheTourNeedsNoWaits(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		n1, n2, n3, n4 := c.Add(), c.Add(), c.Add(), c.Add()
		founders := map[string]string{n1.ID: n1.PeerAddr(), n2.ID: n2.PeerAddr(), n3.ID: n3.PeerAddr()}
		for _, n := range c.Except(n4) {
			n.InitialCluster = founders
			n.Start()
		}
		time.Sleep(moment) // until they listen
		n2.Do("RAFT", "TRANSFER", n1.ID)
		n1.Kill()
		n2.Do("INCR", "visits")
		n1.Start()
		n2.Do("RAFT", "TRANSFER", n1.ID)
		n4.Join = []string{n2.PeerAddr()}
		n4.Start()
		n2.Do("RAFT", "TRANSFER", n4.ID)
		if got := n4.Do("INCR", "visits").Int; got != 2 {
			c.Errorf("the second visit counts as %d", got)
		}

		n5 := c.Add()
		n5.Join = n4.Join
		n5.Start()
		n3.Do("RAFT", "LEAVE", n5.ID)
		n5.AwaitExit()
	})
}

func TestAHeldCommandRunsOnlyIfItsClientStays(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		member := c.Form(1)[0]
		standby := startStandby(c)
		expectAtOnce(c, standby, "LOADING", "PING")
		expectAtOnce(c, standby, "", "INFO")
		patient := nodetest.SendOn(c, standby.Dial(), "INCRBY", "n", "1")
		if reply, err := standby.Ask(time.Second, "INCRBY", "n", "10"); err == nil || nodetest.ErrorCode(err) != "" {
			c.Fatalf("got %s, %v; want a time-out", reply, err)
		}
		member.Do("RAFT", "JOIN", standby.ID, standby.PeerAddr())
		nodetest.MustReceive(c, patient)
		time.Sleep(holdLimit)
		if got := member.Do("GET", "n").Text; got != "1" {
			c.Errorf("n is %s", got)
		}
	})
}

func TestANodeThatStaysUnreadyRefusesAtOnce(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		nodes := c.Form(3)
		c.KillAll(nodes...)
		nodes[0].Start()
		standby := startStandby(c)
		time.Sleep(holdLimit)
		expectAtOnce(c, standby, "LOADING", "GET", "k")
		expectAtOnce(c, nodes[0], "TRYAGAIN", "GET", "k")
		expectAtOnce(c, nodes[0], "MASTERDOWN", "PING")

		c.StartAll(nodes[1:]...)
		nodes[1].Do("RAFT", "JOIN", standby.ID, standby.PeerAddr())
		standby.Do("GET", "k") // joining holds commands anew
	})
}

func TestPingFailsOnlyOnTheNodeThatIsCutOff(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		alone := c.Leader()
		pipeline, sentinel := alone.Dial(), dialSentinel(c, alone)
		c.Cut(alone)
		pipeline.Send("GET", "k")
		nodetest.SendOn(c, pipeline, "INCR", "k")
		for began := time.Now(); time.Since(began) < holdLimit; time.Sleep(50 * time.Millisecond) {
			for _, other := range c.Others(alone) {
				expectAtOnce(c, other, "", "PING")
			}
		}
		for _, want := range []string{"TRYAGAIN", "UNCERTAIN"} {
			if reply, err := nodetest.Receive(c, pipeline); nodetest.ErrorCode(err) != want {
				c.Errorf("got %s, %v; want %s", reply, err, want)
			}
		}
		expectAtOnce(c, alone, "MASTERDOWN", "PING")
		if reply, err := sentinel.Do(c.Context(), "HELLO", "3"); err == nil || nodetest.ErrorCode(err) != "" {
			c.Errorf("its Sentinel answered HELLO with %s, %v", reply, err)
		}

		c.Heal()
		alone.AwaitServing()
		expectAtOnce(c, alone, "", "PING")
	})
}

func TestRoleIsSlaveOnlyOnceAClientHasAskedForReplicas(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		expectRole := func(node *sim.Node, want string) {
			if got := node.Do("ROLE").Items[0].Text; got != want {
				c.Errorf("%s is a %s, want %s", node, got, want)
			}
		}
		master := named(c, c.Nodes[0])
		for _, node := range c.Nodes {
			expectRole(node, "master")
		}
		nodetest.MustReceive(c, nodetest.SendOn(c, dialSentinel(c, c.Nodes[1]), "SENTINEL", "REPLICAS", "holdfast"))
		for _, other := range c.Others(master) {
			expectRole(other, "slave")
		}
		expectRole(master, "master")
	})
}
