package cluster

import (
	"testing"
	"time"

	"holdfast/test/harness"
	"holdfast/test/harness/nodetest"
)

// The majority was never lost, so the node's own pause is no reason to give up.
func TestAPausedFollowerKeepsWhatItsWaiterWasServed(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3)
	leader := c.Leader()
	follower := c.Except(leader)[0]
	waiter := nodetest.Block(t, follower, "BLPOP", "queue", "0")
	follower.Pause()
	leader.Do("RPUSH", "queue", "job")
	time.Sleep(7 * harness.ElectionTimeout) // commands wait six for a leader
	follower.Resume()
	nodetest.ExpectPopped(t, waiter, "job")
}

func TestAJoinerDoesNotDisplaceANamesakeThatIsOnlyDown(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3)
	resting := c.Nodes[0]
	resting.Stop()
	namesake := c.Add("--join", c.Nodes[1].PeerAddr, "--cluster-secret", harness.Secret)
	namesake.ID = resting.ID
	namesake.Launch()
	namesake.AwaitOutput("remove it with RAFT LEAVE")
	namesake.Kill()
	resting.Start()
	c.AwaitVoters(c.Nodes[:3]...)
}
