// Package target starts the servers that conformance tests talk to. Each is an
// address on loopback, starts empty, and ends with its test.
package target

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"testing"
	"time"

	"holdfast/server/client"
	"holdfast/test/harness"
)

// A Trait is something that only some targets have.
type Trait string

// The traits.
const (
	Holdfast     Trait = "holdfast"      // has what Redis 7.0 lacks or does otherwise
	VirtualClock Trait = "virtual-clock" // time moves only by Advance
	Raft         Trait = "raft"          // is a follower among the nodes n1, n2 and n3
)

// Traits lists them all.
var Traits = []Trait{Holdfast, VirtualClock, Raft}

// A Target is a running server.
type Target struct {
	Addr    string
	Traits  []Trait
	Advance func(time.Duration) // lets at least this much of the server's time pass
	Waiters func() int          // how many commands have lined up to wait
}

// A Starter starts a target that requires this password, unless it is empty.
type Starter func(t *testing.T, password string) Target

// Cluster starts three real nodes and returns a follower. When the test ends,
// their digests must agree.
func Cluster(t *testing.T, password string) Target {
	var flags []string
	if password != "" {
		flags = append(flags, "--password", password)
	}
	cluster := harness.Start(t, 3, flags...)
	t.Cleanup(cluster.CheckDigests)
	follower := cluster.Followers()[0]
	observer := follower.Dial()
	// Once logged in, it is not shut out by a transcript that protects the default user.
	if _, err := observer.Do(t.Context(), "AUTH", "default", password); err != nil {
		t.Fatal(err)
	}
	return inRealTime(t, follower.Addr, observer, Holdfast, Raft)
}

var blockedClients = regexp.MustCompile(`\nblocked_clients:(\d+)`)

func inRealTime(t *testing.T, addr string, observer *client.Conn, traits ...Trait) Target {
	waiters := func() int {
		ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
		defer cancel()
		info, err := observer.Do(ctx, "INFO", "clients")
		field := blockedClients.FindStringSubmatch(info.Text)
		if field == nil {
			t.Fatalf("no blocked_clients in INFO: %s, %v", info, err)
		}
		n, _ := strconv.Atoi(field[1])
		return n
	}
	return Target{Addr: addr, Traits: traits, Advance: time.Sleep, Waiters: waiters}
}

// Await waits until conn has a reply, which may be an error reply, or until
// its command has lined up: until there are more waiters than those others.
func (t Target) Await(ctx context.Context, conn *client.Conn, others int) (reply client.Value, waiting bool, err error) {
	for {
		switch {
		case conn.Poll(2*time.Millisecond) || ctx.Err() != nil:
			reply, err = Receive(ctx, conn)
			return reply, false, err
		case t.Waiters() > others:
			return client.Value{}, true, nil
		}
	}
}

// Receive returns the next reply. An error reply is a reply like any other.
func Receive(ctx context.Context, conn *client.Conn) (client.Value, error) {
	reply, err := conn.Receive(ctx)
	if _, isReply := errors.AsType[client.Error](err); isReply {
		return reply, nil
	}
	return reply, err
}

// AwaitWaiters waits until exactly n commands wait.
func (t Target) AwaitWaiters(ctx context.Context, n int) error {
	for {
		got := t.Waiters()
		if got == n {
			return nil
		}
		if ctx.Err() != nil {
			return fmt.Errorf("%d commands are waiting; want %d", got, n)
		}
		time.Sleep(time.Millisecond)
	}
}
