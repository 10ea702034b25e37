// Package nodetest has the steps and checks that tests of real processes share with
// those of the simulation.
package nodetest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"holdfast/server/client"
)

// A Node is a *harness.Node or a *sim.Node.
type Node interface {
	fmt.Stringer
	Dial() *client.Conn
	Try(command ...string) (client.Value, error)
	Do(command ...string) client.Value
	InfoInt(section, field string) int64
}

// Expect requires a reply, as redis-cli prints it.
func Expect(t testing.TB, node Node, want string, command ...string) {
	t.Helper()
	if got := node.Do(command...).String(); got != want {
		t.Fatalf("%s: %q = %s, want %s", node, command, got, want)
	}
}

// ExpectInt requires an integer reply.
func ExpectInt(t testing.TB, node Node, want int64, command ...string) {
	t.Helper()
	Expect(t, node, fmt.Sprint("(integer) ", want), command...)
}

// ExpectText requires a string or a status.
func ExpectText(t testing.TB, node Node, want string, command ...string) {
	t.Helper()
	if got := node.Do(command...); got.Text != want {
		t.Fatalf("%s: %q = %.100s, want %q", node, command, got, want)
	}
}

// ExpectRefusal requires an ERR reply that mentions something.
func ExpectRefusal(t testing.TB, node Node, mention string, command ...string) {
	t.Helper()
	if got, err := node.Try(command...); ErrorCode(err) != "ERR" || !strings.Contains(err.Error(), mention) {
		t.Fatalf("%s: %q = %s, %v; want an ERR that mentions %q", node, command, got, err, mention)
	}
}

// ErrorCode returns the first word of an error reply, and "" for anything else.
func ErrorCode(err error) string {
	if reply, ok := errors.AsType[client.Error](err); ok {
		return reply.Code()
	}
	return ""
}
