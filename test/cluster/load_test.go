package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"holdfast/server/client"
	"holdfast/test/harness"
)

const counterKey = "counter"

// A counterLoad has clients INCR one key, each on one connection for its whole
// life. Any error fails the test.
type counterLoad struct {
	t       *testing.T
	clients []*counterClient
}

type counterClient struct {
	node     *harness.Node
	rounds   atomic.Int64
	stopping atomic.Bool
	done     chan struct{}
	values   []int64 // these two belong to the client until done
	err      error
}

func startCounting(t *testing.T, nodes ...*harness.Node) *counterLoad {
	t.Helper()
	load := &counterLoad{t: t}
	for _, node := range nodes {
		load.addClients(node)
	}
	load.awaitProgress()
	return load
}

// addClients starts a plain client and one that pipelines.
func (l *counterLoad) addClients(node *harness.Node) {
	l.t.Helper()
	for _, depth := range []int{1, 8} {
		c, conn := &counterClient{node: node, done: make(chan struct{})}, node.Dial()
		l.clients = append(l.clients, c)
		go func() {
			defer close(c.done)
			for c.err == nil && !c.stopping.Load() {
				c.err = c.round(l.t.Context(), conn, depth)
			}
		}()
	}
}

// round ends with a read, which must see the client's own writes.
func (c *counterClient) round(ctx context.Context, conn *client.Conn, depth int) error {
	ctx, cancel := context.WithTimeout(ctx, harness.Patience)
	defer cancel()
	for range depth {
		conn.Send("INCR", counterKey)
	}
	if err := conn.Flush(ctx); err != nil {
		return err
	}
	for range depth {
		reply, err := conn.Receive(ctx)
		if err != nil {
			return fmt.Errorf("INCR: %w", err)
		}
		c.values = append(c.values, reply.Int)
	}
	reply, err := conn.Do(ctx, "GET", counterKey)
	if err != nil {
		return fmt.Errorf("GET: %w", err)
	}
	written := c.values[len(c.values)-1]
	if read, _ := strconv.ParseInt(reply.Text, 10, 64); read < written {
		return fmt.Errorf("read %s after writing %d", reply, written)
	}
	c.rounds.Add(1)
	return nil
}

// awaitProgress waits until every client has finished some more rounds.
func (l *counterLoad) awaitProgress() {
	l.t.Helper()
	for _, c := range l.clients {
		goal := c.rounds.Load() + 10
		harness.Eventually(l.t, "a client of "+c.node.ID, func() error {
			select {
			case <-c.done:
				l.requireNoError(c)
			default:
				if c.rounds.Load() < goal {
					return errors.New("it makes no progress")
				}
			}
			return nil
		})
	}
}

func (l *counterLoad) stopClients(node *harness.Node) {
	l.t.Helper()
	for _, c := range l.clients {
		if c.node == node {
			c.stopping.Store(true)
			<-c.done
			l.requireNoError(c)
		}
	}
}

func (l *counterLoad) requireNoError(c *counterClient) {
	l.t.Helper()
	if c.err != nil {
		l.t.Fatalf("a client of %s: %v", c.node.ID, c.err)
	}
}

// finish requires that the replies were 1 to N, each once and rising for each
// client, and that the key holds N.
func (l *counterLoad) finish(reader *harness.Node) {
	l.t.Helper()
	l.awaitProgress()
	var all []int64
	for _, c := range l.clients {
		l.stopClients(c.node)
		if !slices.IsSorted(c.values) {
			l.t.Errorf("a client of %s saw the counter fall", c.node.ID)
		}
		all = append(all, c.values...)
	}
	slices.Sort(all)
	for i, value := range all {
		if value != int64(i+1) {
			l.t.Fatalf("of %d sorted replies, number %d is %d: a gap or a repeat", len(all), i+1, value)
		}
	}
	expectText(l.t, reader, strconv.Itoa(len(all)), "GET", counterKey)
}

func expectText(t *testing.T, node *harness.Node, want string, command ...string) {
	t.Helper()
	if got := node.Do(command...); got.Text != want {
		t.Fatalf("%s: %q = %.100s, want %q", node.ID, command, got, want)
	}
}

func expectInt(t *testing.T, node *harness.Node, want int64, command ...string) {
	t.Helper()
	if got := node.Do(command...); got.String() != fmt.Sprintf("(integer) %d", want) {
		t.Fatalf("%s: %q = %s, want %d", node.ID, command, got, want)
	}
}

// expectRefusal requires an ERR reply that mentions something.
func expectRefusal(t *testing.T, node *harness.Node, mention string, command ...string) {
	t.Helper()
	if got, err := node.Try(command...); errorCode(err) != "ERR" || !strings.Contains(err.Error(), mention) {
		t.Fatalf("%s: %q = %s, %v; want an ERR that mentions %q", node.ID, command, got, err, mention)
	}
}

// errorCode returns the first word of an error reply, and "" for anything else.
func errorCode(err error) string {
	if reply, ok := errors.AsType[client.Error](err); ok {
		return reply.Code()
	}
	return ""
}

// send sends a command on a new connection, and leaves the reply to receive.
func send(t *testing.T, node *harness.Node, command ...string) *client.Conn {
	t.Helper()
	conn := node.Dial()
	conn.Send(command...)
	if err := conn.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	return conn
}

func receive(t *testing.T, conn *client.Conn) (client.Value, error) {
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	return conn.Receive(ctx)
}
