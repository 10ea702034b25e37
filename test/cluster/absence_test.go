package cluster

import (
	"strings"
	"testing"
	"time"

	"holdfast/test/harness"
)

// The majority was never lost, so the node's own pause is no reason to give up.
func TestAPausedFollowerKeepsWhatItsWaiterWasServed(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	leader := c.Leader()
	follower := c.Except(leader)[0]
	waiter := block(t, follower, "BLPOP", "queue", "0")
	follower.Pause()
	leader.Do("RPUSH", "queue", "job")
	time.Sleep(8 * electionTimeout) // commands wait six for a leader
	follower.Resume()
	expectPopped(t, waiter, "job")
}

func TestAnEvictedReaderMissesNoEntryOfItsStream(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	leader := c.Leader()
	follower := c.Except(leader)[0]
	reader := block(t, follower, "XREAD", "BLOCK", "0", "STREAMS", "events", "$")
	subscribe(t, follower, "SUBSCRIBE", "news") // evicted with the reader, and the leader shows that
	follower.Pause()
	awaitSubscribers(t, leader, 0)
	leader.Do("XADD", "events", "1-1", "while", "evicted")
	follower.Resume()
	if reply, err := receive(t, reader); err != nil || !strings.Contains(reply.String(), "1-1") {
		t.Fatalf("XREAD = %s, %v; want the entry 1-1", reply, err)
	}
}

func TestNothingIsHandedToTheWaitersOfAClusterThatWasDown(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	lineUp(t, c.Nodes)
	harness.KillAll(c.Nodes...)
	harness.StartAll(c.Nodes[:2]...)
	c.Nodes[0].Do("RPUSH", "queue", "job")
	expectInt(t, c.Nodes[1], 1, "LLEN", "queue")
}

func TestAJoinerDoesNotDisplaceANamesakeThatIsOnlyDown(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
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
