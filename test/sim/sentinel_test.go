package sim_test

import (
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"holdfast/server/client"
	"holdfast/test/harness/nodetest"
	"holdfast/test/sim"
)

func dialSentinel(c *sim.Cluster, node *sim.Node) *client.Conn {
	c.Helper()
	conn, err := client.Dial(c.Context(), node.SentinelAddr(), node.Options())
	if err != nil { // the port opens a moment after its node has found the cluster again
		time.Sleep(25 * time.Millisecond)
		conn, err = client.Dial(c.Context(), node.SentinelAddr(), node.Options())
	}
	if err != nil {
		c.Fatal(err)
	}
	return conn
}

func watchSwitches(c *sim.Cluster, node *sim.Node) *client.Conn {
	c.Helper()
	conn := dialSentinel(c, node)
	if _, err := conn.Do(c.Context(), "SUBSCRIBE", "+switch-master"); err != nil {
		c.Fatal(err)
	}
	return conn
}

// askSentinel returns the node that another's Sentinel names, or nil if it knows of none that serves.
func askSentinel(c *sim.Cluster, asked *sim.Node) *sim.Node {
	c.Helper()
	reply := nodetest.MustReceive(c, nodetest.SendOn(c, dialSentinel(c, asked), "SENTINEL", "GET-MASTER-ADDR-BY-NAME", "holdfast"))
	if reply.IsNull() {
		return nil
	}
	at := slices.IndexFunc(c.Nodes, func(n *sim.Node) bool { return n.Addr() == reply.Items[0].Text+":"+reply.Items[1].Text })
	if at < 0 {
		c.Fatalf("%s names %s, which is no node's address", asked, reply)
	}
	return c.Nodes[at]
}

// named is askSentinel for a Sentinel that must know of a node.
func named(c *sim.Cluster, asked *sim.Node) *sim.Node {
	c.Helper()
	node := askSentinel(c, asked)
	if node == nil {
		c.Fatalf("%s names no node", asked)
	}
	return node
}

// expectNamed requires that the first answer of each Sentinel is this node.
func expectNamed(c *sim.Cluster, want *sim.Node, by ...*sim.Node) {
	c.Helper()
	for _, asked := range by {
		if got := named(c, asked); got != want {
			c.Fatalf("%s names %s, want %s", asked, got, want)
		}
	}
}

// expectSwitch does something to the named node, and returns the next one.
func expectSwitch(c *sim.Cluster, from *sim.Node, event func()) *sim.Node {
	c.Helper()
	switches := watchSwitches(c, c.Others(from)[0])
	event()
	message, err := nodetest.Receive(c, switches) // comes although nobody asks
	if err != nil {
		c.Fatalf("no +switch-master: %v", err)
	}
	to := named(c, c.Others(from)[0])
	if to == from {
		c.Fatalf("%s is still named", from.ID)
	}
	if want := strings.ReplaceAll("holdfast "+from.Addr()+" "+to.Addr(), ":", " "); message.Items[2].Text != want {
		c.Fatalf("the subscriber got %s, want %q", message, want)
	}
	return to
}

func TestSentinelNamesOneNodeForAsLongAsItServes(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		first := named(c, c.Nodes[0])
		expectNamed(c, first, c.Running()...)

		// Others lead, die and return.
		for _, other := range c.Others(first) {
			first.Do("RAFT", "TRANSFER", other.ID)
			expectNamed(c, first, c.Running()...)
			other.Kill()
			expectNamed(c, first, c.Running()...)
			c.StartAll(other)
			expectNamed(c, first, c.Running()...)
		}

		// The first answer after a death is right already.
		first.Kill()
		second := named(c, c.Running()[0])
		if second == first {
			c.Fatal("the dead node is named")
		}
		c.StartAll(first)
		expectNamed(c, second, c.Running()...)

		third := expectSwitch(c, second, func() { c.Cut(second) })
		c.Heal()
		second.AwaitServing()
		expectNamed(c, third, c.Running()...)

		fourth := expectSwitch(c, third, third.Stop)
		c.StartAll(third)
		expectNamed(c, fourth, c.Running()...)

		third.Do("RAFT", "TRANSFER", third.ID)
		fifth := expectSwitch(c, fourth, func() {
			third.Do("RAFT", "LEAVE", fourth.ID)
			fourth.AwaitExit()
		})
		expectNamed(c, fifth, c.Running()...)
		if others, err := dialSentinel(c, fifth).Do(c.Context(), "SENTINEL", "SENTINELS", "holdfast"); err != nil || len(others.Items) != 1 {
			c.Errorf("of two members, one lists the Sentinels %s, %v", others, err)
		}
	})
}

func TestANamedNodeWithoutMajoritySendsItsClientsAway(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		alone := named(c, c.Nodes[0])
		data, switches, connected := alone.Dial(), watchSwitches(c, alone), dialSentinel(c, alone)
		c.Cut(alone)

		if got := askSentinel(c, alone); got != nil {
			c.Errorf("it names %s", got)
		}
		expectDisconnected(c, switches)
		masters, err := connected.Do(c.Context(), "SENTINEL", "MASTERS")
		if err != nil || !strings.Contains(masters.Items[0].Map()["flags"].Text, "s_down") {
			c.Errorf("SENTINEL MASTERS = %s, %v", masters, err)
		}

		data.Send("GET", "a")
		nodetest.SendOn(c, data, "GET", "b")
		for range 2 {
			if reply, err := nodetest.Receive(c, data); nodetest.ErrorCode(err) != "TRYAGAIN" {
				c.Fatalf("GET = %s, %v", reply, err)
			}
		}
		expectDisconnected(c, data)

		// Lettuce 5 goes to the next Sentinel only if it cannot connect.
		time.Sleep(sim.ElectionTimeout)
		if _, err := client.Dial(c.Context(), alone.SentinelAddr(), alone.Options()); !errors.Is(err, syscall.ECONNREFUSED) {
			c.Errorf("connecting to its Sentinel gives %v", err)
		}

		c.Heal()
		alone.AwaitServing()
		expectNamed(c, named(c, alone), c.Nodes...)
	})
}

func TestSentinelInPartitions(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		part := func(a, b *sim.Node) {
			c.Impair([]*sim.Node{a}, []*sim.Node{b}, sim.Link{Hold: true})
			c.Impair([]*sim.Node{b}, []*sim.Node{a}, sim.Link{Hold: true})
		}
		first := named(c, c.Nodes[0])
		leader, follower := c.Others(first)[0], c.Others(first)[1]
		first.Do("RAFT", "TRANSFER", leader.ID)

		// A Sentinel that cannot reach the named node does not take it for dead.
		part(first, follower)
		time.Sleep(2 * peerTimeout)
		expectNamed(c, first, c.Nodes...)

		// Cut off altogether, the named node names none, and the others agree on another.
		part(first, leader)
		if got := askSentinel(c, first); got != nil {
			c.Fatalf("cut off, %s names %s", first, got)
		}
		next := named(c, follower)
		if next == first {
			c.Fatalf("%s is still named", first)
		}
		expectNamed(c, next, leader, follower)

		// Once it reaches a follower again, it learns of that, though it cannot serve itself.
		c.Heal()
		part(first, leader)
		time.Sleep(2 * peerTimeout)
		expectNamed(c, next, first)

		c.Heal()
		first.AwaitServing()
		expectNamed(c, next, c.Nodes...)
	})
}
