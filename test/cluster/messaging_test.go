package cluster

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"holdfast/server/client"
	"holdfast/test/harness"
)

// subscribe returns once the subscription is confirmed.
func subscribe(t *testing.T, node *harness.Node, command ...string) *client.Conn {
	t.Helper()
	conn := send(t, node, command...)
	if reply, err := receive(t, conn); err != nil || len(reply.Items) != 3 || reply.Items[2].Int != 1 {
		t.Fatalf("%q = %s, %v", command, reply, err)
	}
	return conn
}

// hearUntilEnd returns the payloads that come before the message "end".
func hearUntilEnd(t *testing.T, conn *client.Conn) (payloads []string) {
	t.Helper()
	for {
		message, err := receive(t, conn)
		if err != nil || len(message.Items) < 3 {
			t.Fatalf("after %d messages: %s, %v", len(payloads), message, err)
		}
		payload := message.Items[len(message.Items)-1].Text
		if payload == "end" {
			return payloads
		}
		payloads = append(payloads, payload)
	}
}

func expectHeard(t *testing.T, conn *client.Conn, want ...string) {
	t.Helper()
	if got := hearUntilEnd(t, conn); !slices.Equal(got, want) {
		t.Fatalf("heard %q, want %q", got, want)
	}
}

func expectDisconnected(t *testing.T, conn *client.Conn) {
	t.Helper()
	if reply, err := receive(t, conn); !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, syscall.ECONNRESET) {
		t.Fatalf("the subscriber got %s, %v; want its connection closed", reply, err)
	}
}

func awaitSubscribers(t *testing.T, node *harness.Node, want int64) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint(want, " subscribers"), func() error {
		if got := node.Do("PUBSUB", "NUMSUB", "news").Items[1].Int; got != want {
			return fmt.Errorf("there are %d", got)
		}
		return nil
	})
}

// publishDuring has every node publish "ID n", for n from 0, before, during and
// after an event. It adds to sent how many each has published.
func publishDuring(t *testing.T, nodes []*harness.Node, sent map[string]*int, event func()) {
	t.Helper()
	const margin = 20
	var publishers errgroup.Group
	warm, over := make(chan struct{}, len(nodes)), make(chan struct{})
	for _, node := range nodes {
		conn, count := node.Dial(), sent[node.ID]
		publish := func(times int) (err error) {
			for ; times > 0 && err == nil; times-- {
				_, err = conn.Do(t.Context(), "PUBLISH", "news", fmt.Sprint(node.ID, " ", *count))
				*count++
			}
			return err
		}
		publishers.Go(func() error {
			err := publish(margin)
			for warm <- struct{}{}; err == nil; err = publish(1) {
				select {
				case <-over:
					return publish(margin)
				default:
				}
			}
			return err
		})
	}
	for range nodes {
		<-warm
	}
	event()
	close(over)
	if err := publishers.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestMessagesArriveOnceAndInOneOrderThroughChangesOfLeader(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	sent, subscribers := map[string]*int{}, map[*harness.Node][]*client.Conn{}
	for _, node := range c.Nodes {
		sent[node.ID] = new(int)
		subscribers[node] = []*client.Conn{subscribe(t, node, "SUBSCRIBE", "news"), subscribe(t, node, "PSUBSCRIBE", "n*")}
	}
	next := map[string]int{}
	check := func(nodes []*harness.Node) {
		nodes[0].Do("PUBLISH", "news", "end")
		order := hearUntilEnd(t, subscribers[nodes[0]][0])
		for _, payload := range order {
			id, number, _ := strings.Cut(payload, " ")
			if number != strconv.Itoa(next[id]) {
				t.Fatalf("heard %q where number %d was due", payload, next[id])
			}
			next[id]++
		}
		for i, node := range nodes {
			if next[node.ID] != *sent[node.ID] {
				t.Fatalf("heard %d of the %d messages from %s", next[node.ID], *sent[node.ID], node.ID)
			}
			if i > 0 {
				expectHeard(t, subscribers[node][0], order...)
			}
			expectHeard(t, subscribers[node][1], order...)
		}
	}
	publishDuring(t, c.Nodes, sent, func() { c.Leader().Do("RAFT", "TRANSFER") })
	check(c.Nodes)

	leader := c.Leader()
	survivors := c.Except(leader)
	publishDuring(t, survivors, sent, leader.Kill)
	check(survivors)
	awaitSubscribers(t, survivors[0], 2)
	c.CheckDigests()
}

func TestNoMessageComesAgainAfterARestart(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	for _, node := range c.Nodes {
		subscribe(t, node, "SUBSCRIBE", "news")
	}
	expectInt(t, c.Nodes[0], 3, "PUBLISH", "news", "old")
	harness.KillAll(c.Nodes...)
	harness.StartAll(c.Nodes...)
	var subscribers []*client.Conn
	for _, node := range c.Nodes {
		subscribers = append(subscribers, subscribe(t, node, "SUBSCRIBE", "news"))
	}
	expectInt(t, c.Nodes[0], 3, "PUBLISH", "news", "end")
	for _, conn := range subscribers {
		expectHeard(t, conn)
		_ = conn.Close()
	}
	awaitSubscribers(t, c.Nodes[0], 0)
}

func TestASubscriberIsDisconnectedWhenItsNodeWasEvicted(t *testing.T) {
	t.Parallel()
	for _, bySnapshot := range []bool{false, true} {
		t.Run(fmt.Sprint("snapshot=", bySnapshot), func(t *testing.T) {
			t.Parallel()
			c := harness.Start(t, 3, timing)
			leader := c.Leader()
			absent := c.Except(leader)[0]
			conn := subscribe(t, absent, "SUBSCRIBE", "news")
			absent.Pause()
			if bySnapshot { // which hides the eviction from it
				compactLogs(t, c.Awake()...)
			}
			awaitSubscribers(t, leader, 0)
			if bySnapshot {
				compactLogs(t, c.Awake()...)
			}
			absent.Resume()
			expectDisconnected(t, conn)
			if c.CheckDigests(); bySnapshot {
				expectInstalledSnapshot(t, absent)
			}
			absent.AwaitServing()
			conn = subscribe(t, absent, "SUBSCRIBE", "news")
			expectInt(t, leader, 1, "PUBLISH", "news", "end")
			expectHeard(t, conn)
		})
	}
}

func TestASubscriberIsDisconnectedWhenItsNodeHasNoLeader(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	alone := c.Leader()
	conn, others := subscribe(t, alone, "SUBSCRIBE", "news"), c.Except(alone)
	harness.KillAll(others...)
	expectDisconnected(t, conn)
	harness.StartAll(others...)
	awaitSubscribers(t, others[0], 0)
}

func TestAnExpiryIsAnnouncedOnceOnEveryNode(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	c.Followers()[0].Do("CONFIG", "SET", "notify-keyspace-events", "Ex")
	var subscribers []*client.Conn
	for _, node := range c.Nodes {
		subscribers = append(subscribers, subscribe(t, node, "SUBSCRIBE", "__keyevent@0__:expired"))
	}
	c.Nodes[0].Do("SET", "session", "v", "PX", "50")
	c.Leader().Do("RAFT", "TRANSFER")
	c.Nodes[1].Do("SET", "end", "v", "PX", "100")
	for _, conn := range subscribers {
		expectHeard(t, conn, "session")
	}
}

func TestWatchAcrossNodesAndAChangeOfLeader(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	leader := c.Leader()
	survivors := c.Except(leader)
	leader.Do("MSET", "changed", "1", "kept", "1")
	do := func(conn *client.Conn, command ...string) client.Value {
		reply, err := conn.Do(t.Context(), command...)
		if err != nil {
			t.Fatalf("%q: %v", command, err)
		}
		return reply
	}
	fails := map[string]bool{"changed": true, "passing": true, "kept": false, "missing": false}
	watchers := map[string]*client.Conn{}
	for key := range fails {
		watchers[key] = survivors[0].Dial()
		do(watchers[key], "WATCH", key)
	}
	leader.Do("INCR", "changed")
	leader.Do("SET", "passing", "1")
	leader.Kill()
	survivors[1].Do("DEL", "passing")
	for key, conn := range watchers {
		do(conn, "MULTI")
		do(conn, "INCR", "ran")
		if reply := do(conn, "EXEC"); reply.IsNull() != fails[key] {
			t.Errorf("after WATCH %s, EXEC = %s", key, reply)
		}
	}
	expectText(t, survivors[1], "2", "GET", "ran")
	c.CheckDigests()
}
