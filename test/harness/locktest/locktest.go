// Package locktest takes, awaits and checks the lock "job", on real nodes and on simulated ones.
package locktest

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"holdfast/server/client"
	"holdfast/test/harness"
	"holdfast/test/harness/nodetest"
)

// Hour is a TTL that no test outlasts.
const Hour = "3600000"

// ExpectFenced requires that a command under this token is refused.
func ExpectFenced(t testing.TB, node nodetest.Node, token int64, command ...string) {
	t.Helper()
	reply, err := node.Try(append([]string{"LOCK.GUARD", "job", fmt.Sprint(token)}, command...)...)
	if refusal, _ := errors.AsType[client.Error](err); refusal.Code() != "FENCED" {
		t.Fatalf("%s: %q under token %d = %s, %v; want FENCED", node, command, token, reply, err)
	}
}

// Acquire takes the lock "job", which must be free.
func Acquire(t testing.TB, node nodetest.Node, ttl string, options ...string) int64 {
	t.Helper()
	reply := node.Do(append([]string{"LOCK.ACQUIRE", "job", ttl}, options...)...)
	if reply.Int <= 0 {
		t.Fatalf("%s: LOCK.ACQUIRE %q = %s, want a token", node, options, reply)
	}
	return reply.Int
}

// Release gives back a token, which must hold the lock.
func Release(t testing.TB, node nodetest.Node, token int64) {
	t.Helper()
	nodetest.Expect(t, node, "(integer) 1", "LOCK.RELEASE", "job", fmt.Sprint(token))
}

// Holder returns what LOCK.INFO says of the only holder of "job".
func Holder(t testing.TB, node nodetest.Node) (token int64, left time.Duration) {
	t.Helper()
	info := node.Do("LOCK.INFO", "job")
	holders := info.Map()["holders"].Items
	if len(holders) != 1 {
		t.Fatalf("%s: want one holder, got\n%s", node, info)
	}
	fields := holders[0].Map()
	return fields["token"].Int, time.Duration(fields["ttl-ms"].Int) * time.Millisecond
}

// Waiters returns the length of the line.
func Waiters(node nodetest.Node) int64 { return node.Do("LOCK.INFO", "job").Map()["waiters"].Int }

// AwaitWaiters waits until the line has this length.
func AwaitWaiters(t testing.TB, node nodetest.Node, want int64) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint(want, " waiters"), func() error {
		if got := Waiters(node); got != want {
			return fmt.Errorf("there are %d", got)
		}
		return nil
	})
}

// AwaitFree waits until nobody holds the lock or waits for it.
func AwaitFree(t testing.TB, node nodetest.Node) {
	t.Helper()
	harness.Eventually(t, "the lock to be free", func() error {
		if info := node.Do("LOCK.INFO", "job"); !info.IsNull() {
			return errors.New(info.String())
		}
		return nil
	})
}

// LineUp returns once the new waiter stands in the line of "job", which must
// not shrink meanwhile.
func LineUp(t testing.TB, node nodetest.Node, options ...string) *client.Conn {
	t.Helper()
	before := Waiters(node)
	conn := nodetest.Send(t, node, append([]string{"LOCK.ACQUIRE", "job", Hour, "WAIT", "0"}, options...)...)
	AwaitWaiters(t, node, before+1)
	return conn
}

// Granted returns a waiter's token, which must be above an earlier one.
func Granted(t testing.TB, waiter *client.Conn, above int64) int64 {
	t.Helper()
	reply := nodetest.MustReceive(t, waiter)
	if reply.Int <= above {
		t.Fatalf("the waiter got %s, want a token above %d", reply, above)
	}
	return reply.Int
}

// ExpectServedInOrder hands the lock down a line, which leaves it free.
func ExpectServedInOrder(t testing.TB, node nodetest.Node, token int64, line ...*client.Conn) {
	t.Helper()
	for _, waiter := range line {
		Release(t, node, token)
		token = Granted(t, waiter, token)
	}
	Release(t, node, token)
	nodetest.Expect(t, node, "(nil)", "LOCK.INFO", "job")
}
