package sim

import (
	"fmt"
	"slices"

	"holdfast/test/harness"
)

// Running returns the nodes that are up.
func (c *Cluster) Running() []*Node { return c.Others() }

// Others returns the nodes that are up, without those given.
func (c *Cluster) Others(nodes ...*Node) []*Node {
	return slices.DeleteFunc(c.Except(nodes...), func(n *Node) bool { return !n.Up() })
}

// Followers waits for a leader, and returns the other nodes that are up.
func (c *Cluster) Followers() []*Node {
	c.Helper()
	return c.Others(c.Leader())
}

// KillAll kills the nodes at the same moment.
func (c *Cluster) KillAll(nodes ...*Node) {
	for _, n := range nodes {
		n.Kill()
	}
}

// StartAll runs the nodes, and waits until all of them serve.
func (c *Cluster) StartAll(nodes ...*Node) {
	c.Helper()
	for _, n := range nodes {
		n.Start()
	}
	for _, n := range nodes {
		n.AwaitServing()
	}
}

// AwaitServing waits until the node answers a linearizable read, and has applied what
// its leader had by then. Before that it may yet be sent a snapshot, and answer LOADING.
func (n *Node) AwaitServing() {
	c := n.cluster
	c.Helper()
	c.Eventually(n.ID+" to serve", func() error {
		_, err := n.Try("EXISTS", "probe")
		return err
	})
	n.AwaitApplied(c.Leader().Status().AppliedIndex)
}

// AwaitApplied waits until the node has applied the log up to an index.
func (n *Node) AwaitApplied(index uint64) {
	n.cluster.Helper()
	n.cluster.Eventually(n.ID+" to catch up", func() error {
		if applied := n.Status().AppliedIndex; applied < index {
			return fmt.Errorf("it has applied %d of %d entries", applied, index)
		}
		return nil
	})
}

// CheckDigests requires that the replicas of all nodes that are up are equal.
func (c *Cluster) CheckDigests() {
	c.Helper()
	nodes := c.Running()
	c.Eventually("a digest of every node", func() error {
		reply, err := nodes[0].Try("RAFT", "DIGEST")
		if covered := harness.EqualDigests(c, reply); err == nil && len(covered) != len(nodes) {
			return fmt.Errorf("only %v have one", covered)
		}
		return err
	})
}

// InfoInt returns a number from INFO.
func (n *Node) InfoInt(section, field string) int64 {
	n.cluster.Helper()
	number, err := harness.InfoInt(n.Do("INFO", section), field)
	if err != nil {
		n.cluster.Fatalf("%s: %v", n, err)
	}
	return number
}
