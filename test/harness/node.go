package harness

import (
	"context"
	"crypto/tls"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"holdfast/server/client"
)

// A Node is one member's identity, and its process when it runs.
type Node struct {
	ID, Addr, PeerAddr, Dir string
	SentinelAddr            string      // empty unless the node was added with WithSentinel
	Flags                   []string    // for the next Start, beside those that set the fields above
	Env                     []string    // likewise, beside the caller's own
	TLS                     *tls.Config // for the harness's own connections; nil for none
	*Process                            // of the last Start

	t       T
	cluster *Cluster
	paused  bool
}

func (n *Node) String() string { return n.ID }

// Start runs the node and waits until it answers, which it does before it
// serves. See AwaitServing.
func (n *Node) Start() {
	n.t.Helper()
	n.Launch()
	n.await("to answer", func() error {
		_, err := n.Try("INFO", "raft")
		return err
	})
}

// Launch runs the node and waits for nothing.
func (n *Node) Launch() {
	n.t.Helper()
	args := []string{"serve", "--stop-with-stdin", "--id", n.ID, "--dir", n.Dir, "--listen", n.Addr}
	cmd := Command(n.t, append(args, n.Flags...)...)
	cmd.Env = append(cmd.Env, n.Env...)
	n.Process, n.paused = Spawn(n.t, n.ID, cmd), false
}

// AwaitServing waits until the node answers a linearizable read, and holds the
// log that its leader had applied by then. A node that is behind serves through
// the leader at once, but answers LOADING if it is then sent a snapshot.
func (n *Node) AwaitServing() {
	n.t.Helper()
	var goal int64
	n.await("to serve", func() (err error) {
		if _, err = n.Try("EXISTS", "harness"); err == nil {
			goal, err = n.appliedByLeader()
		}
		return err
	})
	n.await("to catch up", func() error {
		last, err := n.tryInfoInt("raft", "raft_last_index")
		if err == nil && last < goal {
			return fmt.Errorf("it has %d of %d entries", last, goal)
		}
		return err
	})
}

// appliedByLeader returns 0 if the node leads itself.
func (n *Node) appliedByLeader() (index int64, err error) {
	if n.leads() {
		return 0, nil
	}
	id, err := n.tryInfo("raft", "raft_leader")
	if err != nil {
		return 0, err
	}
	for _, leader := range n.cluster.Except(n) {
		if leader.ID == id {
			return leader.tryInfoInt("raft", "raft_applied_index")
		}
	}
	return 0, fmt.Errorf("its leader, %q, is not awake", id)
}

// Kill is kill -9. It returns when the process has gone.
func (n *Node) Kill() {
	n.t.Helper()
	n.Signal(syscall.SIGKILL)
	n.Wait()
}

// Stop sends SIGTERM, and requires that the node exits with 0.
func (n *Node) Stop() {
	n.t.Helper()
	n.Signal(syscall.SIGTERM)
	if status := n.Wait(); status != 0 {
		n.t.Fatalf("%s exited with %d after SIGTERM", n.ID, status)
	}
}

// Pause freezes the node, which is then not awake. Its connections stay open.
func (n *Node) Pause() {
	n.t.Helper()
	n.Freeze()
	n.paused = true
}

// Resume undoes Pause.
func (n *Node) Resume() {
	n.Signal(syscall.SIGCONT)
	n.paused = false
}

// Wipe deletes the folder of a node that does not run.
func (n *Node) Wipe() {
	n.t.Helper()
	if err := os.RemoveAll(n.Dir); err != nil {
		n.t.Fatalf("wiping %s: %v", n.ID, err)
	}
}

func (n *Node) awake() bool { return n.Process != nil && n.Running() && !n.paused }

// Dial returns a RESP2 connection that is closed when the test ends.
func (n *Node) Dial() *client.Conn {
	n.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	conn, err := client.Dial(ctx, n.Addr, n.Options())
	if err != nil {
		n.t.Fatalf("connecting to %s: %v", n.ID, err)
	}
	n.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// Options returns what a client needs to connect to the node.
func (n *Node) Options() client.Options {
	options := client.Options{TLS: n.TLS}
	for i, flag := range n.Flags {
		if value, ok := strings.CutPrefix(flag, "--password="); ok {
			options.Password = value
		} else if flag == "--password" {
			options.Password = n.Flags[i+1]
		}
	}
	return options
}

// Try sends one command on a connection of its own. Any goroutine may call it.
func (n *Node) Try(command ...string) (client.Value, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	return client.Ask(ctx, n.Addr, n.Options(), command...)
}

// Do is Try for a command that must succeed.
func (n *Node) Do(command ...string) client.Value {
	n.t.Helper()
	value, err := n.Try(command...)
	if err != nil {
		n.t.Fatalf("%s: %.60q: %v", n.ID, command, err)
	}
	return value
}

// Info returns a field of INFO, from a section that needs no leader.
func (n *Node) Info(section, field string) string {
	n.t.Helper()
	text, err := n.tryInfo(section, field)
	if err != nil {
		n.t.Fatalf("%s: %v", n.ID, err)
	}
	return text
}

// InfoInt is Info for a number.
func (n *Node) InfoInt(section, field string) int64 {
	n.t.Helper()
	number, err := n.tryInfoInt(section, field)
	if err != nil {
		n.t.Fatalf("%s: %s: %v", n.ID, field, err)
	}
	return number
}

func (n *Node) tryInfo(section, field string) (string, error) {
	info, err := n.Try("INFO", section)
	if err != nil {
		return "", fmt.Errorf("INFO %s: %w", section, err)
	}
	return infoField(info, field)
}

func (n *Node) tryInfoInt(section, field string) (int64, error) {
	info, err := n.Try("INFO", section)
	if err != nil {
		return 0, fmt.Errorf("INFO %s: %w", section, err)
	}
	return InfoInt(info, field)
}

// InfoInt returns a number from a reply to INFO.
func InfoInt(info client.Value, field string) (int64, error) {
	text, err := infoField(info, field)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(text, 10, 64)
}

func infoField(info client.Value, field string) (string, error) {
	for line := range strings.SplitSeq(info.Text, "\r\n") {
		if text, ok := strings.CutPrefix(line, field+":"); ok {
			return text, nil
		}
	}
	return "", fmt.Errorf("INFO has no %s: %q", field, info.Text)
}
