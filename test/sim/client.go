package sim

import (
	"context"
	"time"

	"holdfast/server/client"
)

// Options returns what a client needs to connect to the node.
func (n *Node) Options() client.Options {
	return client.Options{Dial: n.cluster.clients.dial, Password: n.Password}
}

// Dial returns a RESP2 connection that is closed when the test ends.
func (n *Node) Dial() *client.Conn {
	n.cluster.Helper()
	conn, err := client.Dial(n.cluster.Context(), n.Addr(), n.Options())
	if err != nil {
		n.cluster.Fatalf("connecting to %s: %v", n, err)
	}
	return conn
}

// Ask sends one command on a connection of its own, and gives up after timeout.
// Any goroutine may call it.
func (n *Node) Ask(timeout time.Duration, command ...string) (client.Value, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return client.Ask(ctx, n.Addr(), n.Options(), command...)
}

// Try is Ask with Patience.
func (n *Node) Try(command ...string) (client.Value, error) { return n.Ask(Patience, command...) }

// Do is Try for a command that must succeed.
func (n *Node) Do(command ...string) client.Value {
	n.cluster.Helper()
	value, err := n.Try(command...)
	if err != nil {
		n.cluster.Fatalf("%s: %.60q: %v", n, command, err)
	}
	return value
}
