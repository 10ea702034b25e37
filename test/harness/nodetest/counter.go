package nodetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"holdfast/server/client"
	"holdfast/test/harness"
)

// CounterKey is the key that a CounterLoad increments.
const CounterKey = "counter"

// A CounterLoad has clients INCR one key, each on one connection for its whole
// life. Any error fails the test.
type CounterLoad struct {
	t       testing.TB
	clients []*counterClient
}

type counterClient struct {
	node     Node
	rounds   atomic.Int64
	stopping atomic.Bool
	done     chan struct{}
	values   []int64 // these two belong to the client until done
	err      error
}

// StartCounting returns once the clients of each node have made progress.
func StartCounting[N Node](t testing.TB, nodes ...N) *CounterLoad {
	t.Helper()
	load := &CounterLoad{t: t}
	for _, node := range nodes {
		load.AddClients(node)
	}
	load.AwaitProgress()
	return load
}

// AddClients starts a plain client and one that pipelines.
func (l *CounterLoad) AddClients(node Node) {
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
		conn.Send("INCR", CounterKey)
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
	reply, err := conn.Do(ctx, "GET", CounterKey)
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

// AwaitProgress waits until every client has finished some more rounds.
func (l *CounterLoad) AwaitProgress() {
	l.t.Helper()
	for _, c := range l.clients {
		goal := c.rounds.Load() + 10
		harness.Eventually(l.t, fmt.Sprint("a client of ", c.node), func() error {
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

// StopClients lets the clients of a node finish their rounds.
func (l *CounterLoad) StopClients(node Node) {
	l.t.Helper()
	for _, c := range l.clients {
		if c.node == node {
			c.stopping.Store(true)
			<-c.done
			l.requireNoError(c)
		}
	}
}

func (l *CounterLoad) requireNoError(c *counterClient) {
	l.t.Helper()
	if c.err != nil {
		l.t.Fatalf("a client of %s: %v", c.node, c.err)
	}
}

// Finish requires that the replies were 1 to N, each once and rising for each
// client, and that the key holds N.
func (l *CounterLoad) Finish(reader Node) {
	l.t.Helper()
	l.AwaitProgress()
	var all []int64
	for _, c := range l.clients {
		l.StopClients(c.node)
		if !slices.IsSorted(c.values) {
			l.t.Errorf("a client of %s saw the counter fall", c.node)
		}
		all = append(all, c.values...)
	}
	slices.Sort(all)
	for i, value := range all {
		if value != int64(i+1) {
			l.t.Fatalf("of %d sorted replies, number %d is %d: a gap or a repeat", len(all), i+1, value)
		}
	}
	ExpectText(l.t, reader, strconv.Itoa(len(all)), "GET", CounterKey)
}
