package cluster

import (
	"fmt"
	"testing"
	"time"

	"holdfast/server/client"
	"holdfast/test/harness"
)

// block sends a blocking command, and returns once it stands in line.
func block(t *testing.T, node *harness.Node, command ...string) *client.Conn {
	t.Helper()
	before := node.InfoInt("clients", "blocked_clients")
	conn := send(t, node, command...)
	awaitBlocked(t, node, before+1)
	return conn
}

func awaitBlocked(t *testing.T, node *harness.Node, want int64) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("%d blocked clients on %s", want, node.ID), func() error {
		if got := node.InfoInt("clients", "blocked_clients"); got != want {
			return fmt.Errorf("there are %d", got)
		}
		return nil
	})
}

func expectPopped(t *testing.T, conn *client.Conn, want string) {
	t.Helper()
	if reply, err := receive(t, conn); err != nil || len(reply.Items) != 2 || reply.Items[1].Text != want {
		t.Fatalf("BLPOP = %s, %v; want %q", reply, err, want)
	}
}

// lineUp blocks two clients on each node, taking turns.
func lineUp(t *testing.T, nodes []*harness.Node) (line []*client.Conn) {
	t.Helper()
	for i := range 2 * len(nodes) {
		line = append(line, block(t, nodes[i%len(nodes)], "BLPOP", "queue", "0"))
	}
	return line
}

func expectServedInOrder(t *testing.T, pusher *harness.Node, line []*client.Conn) {
	t.Helper()
	push := []string{"RPUSH", "queue"}
	for i := range len(line) + 1 {
		push = append(push, fmt.Sprint("item ", i))
	}
	pusher.Do(push...)
	for i, conn := range line {
		expectPopped(t, conn, fmt.Sprint("item ", i))
	}
	expectInt(t, pusher, 1, "LLEN", "queue")
}

func TestWaitersAreServedInArrivalOrderAcrossNodes(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	expectServedInOrder(t, c.Followers()[0], lineUp(t, c.Nodes))
	c.CheckDigests()
}

func TestWaitersKeepTheirPlacesThroughATransfer(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	line := lineUp(t, c.Nodes)
	c.Leader().Do("RAFT", "TRANSFER")
	expectServedInOrder(t, c.Followers()[0], line)
	c.CheckDigests()
}

func TestWaitersKeepTheirPlacesWhenTheLeaderIsKilled(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	leader := c.Leader()
	followers := c.Except(leader)
	line := lineUp(t, followers)
	timed := send(t, followers[0], "BLPOP", "nothing", "1")
	leader.Kill()
	if reply, err := receive(t, timed); err != nil || reply.String() != "(nil)" {
		t.Fatalf("BLPOP with a time-out = %s, %v; want nil", reply, err)
	}
	expectServedInOrder(t, followers[1], line)
	c.CheckDigests()
}

// Probes are so rare here that the leader mostly dies before the first that would tell the others its time.
func TestALeaderThatDiesYoungIsNotTakenForAStopOfAllNodes(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, "--election-timeout=3s")
	leader := c.Leader()
	followers := c.Except(leader)
	line := lineUp(t, followers)
	leader.Kill()
	expectServedInOrder(t, followers[1], line)
}

func TestWaiterIsWithdrawnWhenItsClientDisconnects(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	followers := c.Followers()
	gone := block(t, followers[0], "BLPOP", "queue", "0")
	next := block(t, followers[1], "BLPOP", "queue", "0")
	_ = gone.Close()
	awaitBlocked(t, followers[0], 0)
	// Through the same node, the push cannot overtake the withdrawal.
	expectServedInOrder(t, followers[0], []*client.Conn{next})
}

func TestWaitersAreWithdrawnWhenTheirNodeDies(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	leader := c.Leader()
	doomed := c.Except(leader)[0]
	// Until the withdrawal commits, a push is still served to the dead. So each
	// look takes a waiter of its own.
	const looks = 100
	for i := range looks {
		send(t, doomed, "BLPOP", fmt.Sprint("queue:", i), "0")
	}
	awaitBlocked(t, doomed, looks)
	doomed.Kill()
	for i := range looks {
		key := fmt.Sprint("queue:", i)
		leader.Do("RPUSH", key, "item")
		if leader.Do("LLEN", key).Int == 1 {
			return
		}
		time.Sleep(harness.Patience / looks)
	}
	t.Fatal("the dead node's waiters still take items")
}
