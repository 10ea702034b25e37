package nodetest

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"holdfast/server/client"
	"holdfast/test/harness"
)

// Send sends a command on a new connection, and leaves the reply to Receive.
func Send(t testing.TB, node Node, command ...string) *client.Conn {
	t.Helper()
	return SendOn(t, node.Dial(), command...)
}

// SendOn is Send on a connection that is open already.
func SendOn(t testing.TB, conn *client.Conn, command ...string) *client.Conn {
	t.Helper()
	conn.Send(command...)
	if err := conn.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	return conn
}

// Receive returns the next reply.
func Receive(t testing.TB, conn *client.Conn) (client.Value, error) {
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	return conn.Receive(ctx)
}

// MustReceive is Receive for a reply that must not be an error.
func MustReceive(t testing.TB, conn *client.Conn) client.Value {
	t.Helper()
	reply, err := Receive(t, conn)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// ExpectAnswer wants the reply to a line, as redis-cli prints it, to contain a text.
func ExpectAnswer(t testing.TB, conn *client.Conn, line, want string) {
	t.Helper()
	if reply, err := Receive(t, SendOn(t, conn, strings.Fields(line)...)); !strings.Contains(reply.String(), want) {
		t.Fatalf("%s = %s, %v; want %s", line, reply, err, want)
	}
}

// Block sends a blocking command, and returns once it stands in line.
func Block(t testing.TB, node Node, command ...string) *client.Conn {
	t.Helper()
	before := node.InfoInt("clients", "blocked_clients")
	conn := Send(t, node, command...)
	AwaitBlocked(t, node, before+1)
	return conn
}

// AwaitBlocked waits until so many clients of the node are blocked.
func AwaitBlocked(t testing.TB, node Node, want int64) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("%d blocked clients on %s", want, node), func() error {
		if got := node.InfoInt("clients", "blocked_clients"); got != want {
			return fmt.Errorf("there are %d", got)
		}
		return nil
	})
}

// ExpectPopped requires an item as the reply to BLPOP.
func ExpectPopped(t testing.TB, conn *client.Conn, want string) {
	t.Helper()
	if reply, err := Receive(t, conn); err != nil || len(reply.Items) != 2 || reply.Items[1].Text != want {
		t.Fatalf("BLPOP = %s, %v; want %q", reply, err, want)
	}
}
