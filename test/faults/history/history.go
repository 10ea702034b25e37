// Package history records what clients asked and what they were told.
//
// A command has one of three outcomes, and "unknown" is not a kind of failure:
// such a command may take effect at any time after it was sent, or never. All
// times come from the monotonic clock of the one process that runs the clients.
package history

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"holdfast/server/client"
)

// An Outcome is what a client knows of a command's effect.
type Outcome string

// The outcomes.
const (
	OK      Outcome = "ok"      // it took effect between Call and Return; the reply may be the command's own error
	Failed  Outcome = "failed"  // TRYAGAIN or LOADING: it never takes effect
	Unknown Outcome = "unknown" // UNCERTAIN, or no reply
)

// An Op is one command and its fate.
type Op struct {
	Client       int
	Node         string
	Conn, Serial int // its connection, from 1, and its place among that one's commands
	Args         []string
	Call, Return time.Duration // since the history began
	Outcome      Outcome
	Reply        client.Value // an error, if there was none
}

// Name returns the command's name.
func (op Op) Name() string { return op.Args[0] }

// Option returns the argument that follows the given one, or "".
func (op Op) Option(name string) string {
	if i := slices.Index(op.Args, name); i > 0 && i+1 < len(op.Args) {
		return op.Args[i+1]
	}
	return ""
}

// Summary returns the command and its reply on one line.
func (op Op) Summary() string {
	return strings.Join(op.Args, " ") + " -> " + strings.Join(strings.Fields(op.Reply.String()), " ")
}

func (op Op) String() string {
	return fmt.Sprintf("%10.6f %10.6f %s conn %d.%d %-7s %s", op.Call.Seconds(), op.Return.Seconds(), op.Node, op.Conn, op.Serial, op.Outcome, op.Summary())
}

// A History is the commands of one workload. It is safe for concurrent use.
type History struct {
	Began time.Time

	mu    sync.Mutex
	ops   []Op
	conns int
}

// Ops returns the commands that have ended so far.
func (h *History) Ops() []Op {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clip(h.ops)
}

func (h *History) add(ops []Op) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ops = append(h.ops, ops...)
}

func (h *History) nextConn() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.conns++
	return h.conns
}

// An Event is something that was done to the cluster.
type Event struct {
	At   time.Duration
	Text string
}

func (e Event) String() string { return fmt.Sprintf("%10.6f %s", e.At.Seconds(), e.Text) }
