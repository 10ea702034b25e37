package sim_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"holdfast/server/client"
	"holdfast/test/harness"
	"holdfast/test/harness/nodetest"
	"holdfast/test/sim"
)

// subscribe returns once the subscription is confirmed.
func subscribe(t testing.TB, node *sim.Node, command ...string) *client.Conn {
	t.Helper()
	conn := nodetest.Send(t, node, command...)
	if reply, err := nodetest.Receive(t, conn); err != nil || len(reply.Items) != 3 || reply.Items[2].Int != 1 {
		t.Fatalf("%q = %s, %v", command, reply, err)
	}
	return conn
}

// hearUntilEnd returns the payloads that come before the message "end".
func hearUntilEnd(t testing.TB, conn *client.Conn) (payloads []string) {
	t.Helper()
	for {
		message, err := nodetest.Receive(t, conn)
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

func expectHeard(t testing.TB, conn *client.Conn, want ...string) {
	t.Helper()
	if got := hearUntilEnd(t, conn); !slices.Equal(got, want) {
		t.Fatalf("heard %q, want %q", got, want)
	}
}

func expectDisconnected(t testing.TB, conn *client.Conn) {
	t.Helper()
	if reply, err := nodetest.Receive(t, conn); !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, syscall.ECONNRESET) {
		t.Fatalf("the subscriber got %s, %v; want its connection closed", reply, err)
	}
}

func awaitSubscribers(t testing.TB, node *sim.Node, want int64) {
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
func publishDuring(t testing.TB, nodes []*sim.Node, sent map[string]*int, event func()) {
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
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		sent, subscribers := map[string]*int{}, map[*sim.Node][]*client.Conn{}
		for _, node := range c.Nodes {
			sent[node.ID] = new(int)
			subscribers[node] = []*client.Conn{subscribe(c, node, "SUBSCRIBE", "news"), subscribe(c, node, "PSUBSCRIBE", "n*")}
		}
		next := map[string]int{}
		check := func(nodes []*sim.Node) {
			nodes[0].Do("PUBLISH", "news", "end")
			order := hearUntilEnd(c, subscribers[nodes[0]][0])
			for _, payload := range order {
				id, number, _ := strings.Cut(payload, " ")
				if number != strconv.Itoa(next[id]) {
					c.Fatalf("heard %q where number %d was due", payload, next[id])
				}
				next[id]++
			}
			for i, node := range nodes {
				if next[node.ID] != *sent[node.ID] {
					c.Fatalf("heard %d of the %d messages from %s", next[node.ID], *sent[node.ID], node.ID)
				}
				if i > 0 {
					expectHeard(c, subscribers[node][0], order...)
				}
				expectHeard(c, subscribers[node][1], order...)
			}
		}
		publishDuring(c, c.Nodes, sent, func() { c.Leader().Do("RAFT", "TRANSFER") })
		check(c.Nodes)

		leader := c.Leader()
		survivors := c.Others(leader)
		publishDuring(c, survivors, sent, leader.Kill)
		check(survivors)
		awaitSubscribers(c, survivors[0], 2)
		c.CheckDigests()
	})
}

func TestNoMessageComesAgainAfterARestart(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		for _, node := range c.Nodes {
			subscribe(c, node, "SUBSCRIBE", "news")
		}
		nodetest.ExpectInt(c, c.Nodes[0], 3, "PUBLISH", "news", "old")
		c.KillAll(c.Nodes...)
		c.StartAll(c.Nodes...)
		var subscribers []*client.Conn
		for _, node := range c.Nodes {
			subscribers = append(subscribers, subscribe(c, node, "SUBSCRIBE", "news"))
		}
		nodetest.ExpectInt(c, c.Nodes[0], 3, "PUBLISH", "news", "end")
		for _, conn := range subscribers {
			expectHeard(c, conn)
			_ = conn.Close()
		}
		awaitSubscribers(c, c.Nodes[0], 0)
	})
}

func TestASubscriberIsDisconnectedWhenItsNodeWasEvicted(t *testing.T) {
	t.Parallel()
	for _, bySnapshot := range []bool{false, true} {
		t.Run(fmt.Sprint("snapshot=", bySnapshot), func(t *testing.T) {
			t.Parallel()
			sim.Run(t, func(c *sim.Cluster) {
				c.Form(3)
				leader := c.Leader()
				absent := c.Others(leader)[0]
				conn := subscribe(c, absent, "SUBSCRIBE", "news")
				evict(c, absent)
				if bySnapshot { // which hides the eviction from it
					compactLogs(c, c.Others(absent)...)
				}
				awaitSubscribers(c, leader, 0)
				if bySnapshot {
					compactLogs(c, c.Others(absent)...)
				}
				if conn.Poll(time.Microsecond) {
					c.Fatal("the node has given up by itself, before it could learn of the eviction")
				}
				c.Heal()
				expectDisconnected(c, conn)
				if c.CheckDigests(); bySnapshot {
					expectInstalledSnapshot(c, absent)
				}
				absent.AwaitServing()
				conn = subscribe(c, absent, "SUBSCRIBE", "news")
				nodetest.ExpectInt(c, leader, 1, "PUBLISH", "news", "end")
				expectHeard(c, conn)
			})
		})
	}
}

func TestASubscriberIsDisconnectedWhenItsNodeHasNoLeader(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		alone := c.Leader()
		conn, others := subscribe(c, alone, "SUBSCRIBE", "news"), c.Others(alone)
		c.KillAll(others...)
		expectDisconnected(c, conn)
		c.StartAll(others...)
		awaitSubscribers(c, others[0], 0)
	})
}

func TestAnExpiryIsAnnouncedOnceOnEveryNode(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		c.Followers()[0].Do("CONFIG", "SET", "notify-keyspace-events", "Ex")
		var subscribers []*client.Conn
		for _, node := range c.Nodes {
			subscribers = append(subscribers, subscribe(c, node, "SUBSCRIBE", "__keyevent@0__:expired"))
		}
		c.Nodes[0].Do("SET", "session", "v", "PX", "50")
		c.Leader().Do("RAFT", "TRANSFER")
		c.Nodes[1].Do("SET", "end", "v", "PX", "100")
		for _, conn := range subscribers {
			expectHeard(c, conn, "session")
		}
	})
}
