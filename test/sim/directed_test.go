package sim_test

import (
	"strconv"
	"time"

	"holdfast/test/sim"
)

const (
	// peerTimeout is how long a member may be silent before its waiters and subscribers are evicted.
	peerTimeout = 4 * sim.ElectionTimeout
	// leaderWait is how long a command waits for a leader before it is refused.
	leaderWait = 6 * sim.ElectionTimeout
	// moment is enough for a few round trips and syncs, and too short for any timer.
	moment = 10 * time.Millisecond
)

// These are the faults that a table of cases can name.
func cut(c *sim.Cluster, n *sim.Node)       { c.Cut(n) }
func kill(_ *sim.Cluster, n *sim.Node)      { n.Kill() }
func stop(_ *sim.Cluster, n *sim.Node)      { n.Stop() }
func losePower(_ *sim.Cluster, n *sim.Node) { n.LosePower() }

// evict parts a follower from the others so that the leader finds it dead at once. After a
// Cut that would take so long that the follower might give up by itself before it is back.
func evict(c *sim.Cluster, n *sim.Node) { c.Part(sim.Link{Refuse: true}, n) }

// expectTook requires that the time since a moment lies within bounds.
func expectTook(c *sim.Cluster, what string, since time.Time, least, most time.Duration) {
	c.Helper()
	if took := time.Since(since); took < least || took > most {
		c.Fatalf("%s took %s, want from %s to %s", what, took, least, most)
	}
}

func ms(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }
