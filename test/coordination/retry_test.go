package coordination

import (
	"fmt"
	"testing"

	"holdfast/test/harness"
)

func TestRequestRepeatedAfterALostReplyAppliesOnce(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3)
	leader := c.Leader()
	followers := c.Except(leader)
	network := newRelay(t, leader)
	takeLock := []string{"LOCK.ACQUIRE", "job", hour, "ATTEMPT", "a"}
	drawID := []string{"ONCE", "order", "SEQ.NEXT", "ids", "COUNT", "10"}
	count := []string{"ONCE", "visit", "INCRBY", "visits", "5"}
	for _, request := range [][]string{takeLock, drawID, count} {
		network.dropReplyTo(request[0])
		send(t, network.addr, request...)
		network.awaitDrop()
	}
	token, _ := holder(t, followers[0])
	expect(t, followers[0], "(integer) 11", "SEQ.NEXT", "ids")
	expect(t, followers[0], "(integer) 6", "INCR", "visits")

	repeat := func(node *harness.Node) {
		t.Helper()
		expect(t, node, "(integer) "+text(token), takeLock...)
		expect(t, node, "(integer) 1", drawID...)
		expect(t, node, "(integer) 5", count...)
	}
	repeat(followers[0])
	leader.Kill()
	repeat(followers[1])
	expect(t, followers[0], "(integer) 12", "SEQ.NEXT", "ids")
	expect(t, followers[0], `"6"`, "GET", "visits")
	c.CheckDigests()
}

func TestRepeatedAttemptKeepsItsPlaceInLine(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3)
	token := acquire(t, c.Nodes[0], hour)
	original, second := lineUp(t, c.Nodes[0], "ATTEMPT", "a"), lineUp(t, c.Nodes[1])
	repeat := send(t, c.Nodes[2].Addr, "LOCK.ACQUIRE", "job", hour, "WAIT", "0", "ATTEMPT", "a")
	if reply := receive(t, original); !reply.IsNull() {
		t.Fatalf("the request that was replaced got %s", reply)
	}
	expectServedInOrder(t, c.Nodes[0], token, repeat, second)
}

// A node gives back a lock that it could not deliver. It must not once the
// client has collected that grant elsewhere.
func TestGrantCollectedElsewhereSurvivesItsFirstNode(t *testing.T) {
	t.Parallel()
	// The long time-out keeps the frozen node's waiter in line.
	c := harness.Start(t, 3, "--election-timeout", "1s")
	leader := c.Leader()
	frozen := c.Except(leader)[0]
	first := acquire(t, leader, hour)
	original := lineUp(t, frozen, "ATTEMPT", "a")
	frozen.Pause()
	_ = original.Close()
	release(t, leader, first)
	token := acquire(t, leader, hour, "ATTEMPT", "a")

	frozen.Resume()
	harness.Eventually(t, "the node to notice that its client has gone", func() error {
		if blocked := frozen.InfoInt("clients", "blocked_clients"); blocked != 0 {
			return fmt.Errorf("%d are blocked", blocked)
		}
		return nil
	})
	// Through the same node, this cannot overtake the withdrawal.
	expect(t, frozen, "(integer) 1", "LOCK.RENEW", "job", text(token), hour)
	c.CheckDigests()
}
