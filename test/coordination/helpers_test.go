package coordination

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	"holdfast/server/client"
	"holdfast/test/harness"
)

// hour is a TTL that no test outlasts.
const hour = "3600000"

func text(n int64) string       { return strconv.FormatInt(n, 10) }
func ms(d time.Duration) string { return text(d.Milliseconds()) }

func expect(t *testing.T, node *harness.Node, want string, command ...string) {
	t.Helper()
	if got := node.Do(command...).String(); got != want {
		t.Fatalf("%s: %q = %s, want %s", node.ID, command, got, want)
	}
}

func expectFenced(t *testing.T, node *harness.Node, token int64, command ...string) {
	t.Helper()
	reply, err := node.Try(append([]string{"LOCK.GUARD", "job", text(token)}, command...)...)
	if refusal, _ := errors.AsType[client.Error](err); refusal.Code() != "FENCED" {
		t.Fatalf("%s: %q under token %d = %s, %v; want FENCED", node.ID, command, token, reply, err)
	}
}

// acquire takes the lock "job", which must be free.
func acquire(t *testing.T, node *harness.Node, ttl string, options ...string) int64 {
	t.Helper()
	reply := node.Do(append([]string{"LOCK.ACQUIRE", "job", ttl}, options...)...)
	if reply.Int <= 0 {
		t.Fatalf("%s: LOCK.ACQUIRE %q = %s, want a token", node.ID, options, reply)
	}
	return reply.Int
}

func release(t *testing.T, node *harness.Node, token int64) {
	t.Helper()
	expect(t, node, "(integer) 1", "LOCK.RELEASE", "job", text(token))
}

// holder returns what LOCK.INFO says of the only holder of "job".
func holder(t *testing.T, node *harness.Node) (token int64, left time.Duration) {
	t.Helper()
	info := node.Do("LOCK.INFO", "job")
	holders := info.Map()["holders"].Items
	if len(holders) != 1 {
		t.Fatalf("%s: want one holder, got\n%s", node.ID, info)
	}
	fields := holders[0].Map()
	return fields["token"].Int, time.Duration(fields["ttl-ms"].Int) * time.Millisecond
}

func waiters(node *harness.Node) int64 { return node.Do("LOCK.INFO", "job").Map()["waiters"].Int }

func awaitWaiters(t *testing.T, node *harness.Node, want int64) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint(want, " waiters"), func() error {
		if got := waiters(node); got != want {
			return fmt.Errorf("there are %d", got)
		}
		return nil
	})
}

func awaitFree(t *testing.T, node *harness.Node) {
	t.Helper()
	harness.Eventually(t, "the lock to be free", func() error {
		if info := node.Do("LOCK.INFO", "job"); !info.IsNull() {
			return errors.New(info.String())
		}
		return nil
	})
}

// send leaves the reply to receive.
func send(t *testing.T, addr string, command ...string) *client.Conn {
	t.Helper()
	conn, err := client.Dial(t.Context(), addr, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	conn.Send(command...)
	if err := conn.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	return conn
}

func receive(t *testing.T, conn *client.Conn) client.Value {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	reply, err := conn.Receive(ctx)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// lineUp returns once the new waiter stands in the line of "job", which must
// not shrink meanwhile.
func lineUp(t *testing.T, node *harness.Node, options ...string) *client.Conn {
	t.Helper()
	before := waiters(node)
	conn := send(t, node.Addr, append([]string{"LOCK.ACQUIRE", "job", hour, "WAIT", "0"}, options...)...)
	awaitWaiters(t, node, before+1)
	return conn
}

// granted returns a waiter's token, which must be above an earlier one.
func granted(t *testing.T, waiter *client.Conn, above int64) int64 {
	t.Helper()
	reply := receive(t, waiter)
	if reply.Int <= above {
		t.Fatalf("the waiter got %s, want a token above %d", reply, above)
	}
	return reply.Int
}

// expectServedInOrder hands the lock down a line, which leaves it free.
func expectServedInOrder(t *testing.T, node *harness.Node, token int64, line ...*client.Conn) {
	t.Helper()
	for _, waiter := range line {
		release(t, node, token)
		token = granted(t, waiter, token)
	}
	release(t, node, token)
	expect(t, node, "(nil)", "LOCK.INFO", "job")
}

func expectNotEarly(t *testing.T, since time.Time, least time.Duration) {
	t.Helper()
	if took := time.Since(since); took < least {
		t.Fatalf("it took %s, want at least %s", took, least)
	}
}
