package sim

import (
	"context"
	"slices"
	"time"

	"holdfast/server/client"
)

// ProgressLimit is how long a majority that is up and connected may take to commit a write.
const ProgressLimit = 20 * ElectionTimeout

// AwaitProgress fails the test unless a write commits within ProgressLimit, through any
// node. It gives up, and reports false, once no majority is up and connected.
func (c *Cluster) AwaitProgress() (took time.Duration, ok bool) {
	c.Helper()
	began := time.Now()
	ctx, committed := context.WithCancel(c.Context())
	defer committed()
	for _, n := range c.Nodes {
		if n.Up() {
			c.background.Go(func() {
				for ctx.Err() == nil {
					if _, err := client.Ask(ctx, n.Addr(), n.Options(), "INCR", "probe"); err == nil {
						committed()
					}
					time.Sleep(ElectionTimeout / 10)
				}
			})
		}
	}
	for quorum := c.Quorum(); quorum != nil; quorum = c.Quorum() {
		if time.Since(began) > ProgressLimit {
			c.describe()
			c.Fatalf("no progress: %v are a majority, up and connected, and no write has committed for %s", quorum, ProgressLimit)
		}
		select {
		case <-ctx.Done():
			return time.Since(began), true
		case <-time.After(ElectionTimeout / 5):
		}
	}
	return 0, false
}

// Quorum returns nodes that run on working disks, reach each other, and are a majority
// of the voters by the configuration of each. It returns nil if there are none.
func (c *Cluster) Quorum() []*Node {
	healthy := slices.DeleteFunc(slices.Clone(c.Nodes), func(n *Node) bool {
		return !n.Up() || n.process.drive.hang.Load() != nil || n.disk.Failing() || len(n.Folder().Roster.Voters) == 0
	})
	for subset := 1<<len(healthy) - 1; subset > 0; subset-- {
		var group []*Node
		for i, n := range healthy {
			if subset>>i&1 == 1 {
				group = append(group, n)
			}
		}
		if c.isQuorum(group) {
			return group
		}
	}
	return nil
}

func (c *Cluster) isQuorum(group []*Node) bool {
	for _, n := range group {
		votes := 0
		for _, other := range group {
			if other != n && !c.net.connected(n.ID, other.ID) {
				return false
			}
			if n.folder.Roster.IsVoter(other.folder.Self) {
				votes++
			}
		}
		if votes < n.folder.Roster.Majority() {
			return false
		}
	}
	return true
}

func (c *Cluster) describe() {
	c.Helper()
	for _, n := range c.Nodes {
		if s := n.Status(); n.Up() {
			c.Logf("%s: %s of %q in term %d, with %d entries and %d voters", n, s.Role, s.Leader, s.Term, s.LastIndex, s.Voters)
		}
	}
}
