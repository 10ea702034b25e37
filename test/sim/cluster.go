package sim

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"holdfast/cluster/api"
	"holdfast/cluster/disk/simdisk"
	"holdfast/test/faults/history"
	"holdfast/test/faults/report"
	"holdfast/test/harness"
)

const (
	// ElectionTimeout is the default of "holdfast serve".
	ElectionTimeout = 250 * time.Millisecond
	// Patience bounds every wait, in simulated time.
	Patience = 30 * time.Second
	// hangLimit, in real time, ends a test in which simulated time stands still.
	hangLimit = 8 * time.Minute
)

var evidence = flag.String("evidence", filepath.Join(os.TempDir(), "holdfast-simulation"), "where a simulation that fails saves its events, histories and logs")

// A Cluster is some machines and the network between them. Its methods, and those of
// its nodes, belong on the test's own goroutine unless they say otherwise.
type Cluster struct {
	*testing.T
	Nodes []*Node // all that were added, running or not

	// These count for nodes that start later.
	JournalBytes     int64 // an entry may take a quarter of it
	SnapshotLogBytes int64

	round      *report.Round
	random     *lockedRand
	net        *network
	clients    *sockets
	watch      atomic.Pointer[chan occurrence]
	background sync.WaitGroup
}

// Run gives a scenario a cluster without nodes. If that fails, it saves the evidence.
func Run(t *testing.T, scenario func(*Cluster)) {
	t.Helper()
	run(t, 0, scenario)
}

func run(t *testing.T, seed uint64, scenario func(*Cluster)) {
	t.Helper()
	defer time.AfterFunc(hangLimit, func() {
		debug.SetTraceback("all")
		panic(t.Name() + " hangs: look for a goroutine that spins, or waits for a sync.Mutex whose holder sleeps")
	}).Stop()
	round := &report.Round{Logs: map[string]string{}}
	defer func() {
		// Raft never answers some futures after Shutdown, so their waiters stay behind.
		if cause := recover(); cause != nil && !strings.Contains(fmt.Sprint(cause), "main bubble goroutine has exited") {
			panic(cause)
		}
		if !t.Failed() {
			round.Verify(t)
		}
		if t.Failed() {
			round.Save(t, *evidence)
		}
	}()
	// The label names the test in the traceback of a node that panics.
	pprof.Do(context.Background(), pprof.Labels("test", t.Name()), func(context.Context) {
		synctest.Test(t, func(t *testing.T) {
			round.Began = time.Now()
			random := &lockedRand{source: rand.NewPCG(seed, 1)}
			c := &Cluster{T: t, JournalBytes: 4 << 20, SnapshotLogBytes: 64 << 20, round: round, random: random, net: newNetwork(random)}
			c.clients = c.net.open(clientMachine)
			defer c.end()
			scenario(c)
		})
	})
}

func (c *Cluster) end() {
	for _, n := range c.Nodes {
		if n.process != nil {
			n.process.kill(false)
		}
		c.round.Logs[n.ID] = n.Log()
	}
	c.clients.close(false)
	c.round.Load.Stop()
	c.background.Wait()
	time.Sleep(Patience) // for the last timers, which keep the nodes in memory
}

// Note adds to the record of what was done.
func (c *Cluster) Note(format string, args ...any) {
	c.round.Events = append(c.round.Events, history.Event{At: time.Since(c.round.Began), Text: fmt.Sprintf(format, args...)})
}

// Add gives the next name to a node that has the secret and no other flags. It does not start it.
func (c *Cluster) Add() *Node {
	n := &Node{
		ID: fmt.Sprint("n", len(c.Nodes)+1), Flags: Flags{Secret: harness.Secret, ElectionTimeout: ElectionTimeout}, SyncTime: 200 * time.Microsecond,
		cluster: c, disk: simdisk.New(),
	}
	c.Nodes = append(c.Nodes, n)
	return n
}

// Form adds so many nodes, and has them found a cluster.
func (c *Cluster) Form(size int) (founders []*Node) {
	c.Helper()
	for range size {
		founders = append(founders, c.Add())
	}
	c.Found(founders...)
	return founders
}

// Found starts nodes with --initial-cluster, and waits until all of them serve.
func (c *Cluster) Found(founders ...*Node) {
	c.Helper()
	addrs := map[string]string{}
	for _, n := range founders {
		addrs[n.ID] = n.PeerAddr()
	}
	for _, n := range founders {
		n.InitialCluster = addrs
		n.Start()
	}
	c.AwaitVoters(founders...)
}

// Join starts a new node with --join through a member, and waits until it is a voter.
func (c *Cluster) Join(through *Node) *Node {
	c.Helper()
	n := c.Add()
	n.Join = []string{through.PeerAddr()}
	n.Start()
	c.Eventually(n.ID+" to join", func() error {
		if folder := n.Folder(); !folder.Roster.IsVoter(folder.Self) {
			return errors.New("it has no vote")
		}
		_, err := n.Try("EXISTS", "probe")
		return err
	})
	return n
}

// Except returns all nodes but those given.
func (c *Cluster) Except(nodes ...*Node) []*Node {
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(n *Node) bool { return slices.Contains(nodes, n) })
}

// Leader waits until a node leads and serves, and returns the one of the highest term.
func (c *Cluster) Leader() (leader *Node) {
	c.Helper()
	c.Eventually("a leader", func() (err error) {
		if leader = c.leader(); leader == nil {
			return errors.New("no node leads")
		}
		_, err = leader.Ask(ElectionTimeout, "EXISTS", "probe")
		return err
	})
	return leader
}

// leader returns nil if no node takes itself for one.
func (c *Cluster) leader() (leader *Node) {
	var highest uint64
	for _, n := range c.Nodes {
		if status := n.Status(); status.Role == api.Leader && status.Term > highest {
			leader, highest = n, status.Term
		}
	}
	return leader
}

// Status returns what INFO would show, or nothing if the node does not run.
func (n *Node) Status() api.Status {
	if !n.Up() || n.process.opened.Load() == nil {
		return api.Status{}
	}
	return n.process.opened.Load().Status()
}

// AwaitVoters waits until just these nodes are the members, each takes a write and
// has a vote, and their digests are equal.
func (c *Cluster) AwaitVoters(nodes ...*Node) {
	c.Helper()
	c.Eventually(fmt.Sprint("a whole cluster of ", nodes), func() error { return c.whole(nodes) })
}

func (c *Cluster) whole(nodes []*Node) error {
	c.Helper()
	for _, n := range nodes {
		roster := n.Folder().Roster
		if len(roster.All()) != len(nodes) || slices.ContainsFunc(nodes, func(m *Node) bool { return !roster.IsVoter(m.Folder().Self) }) {
			return fmt.Errorf("%s has the members %+v", n, roster)
		}
		if _, err := n.Ask(time.Second, "INCR", "probe"); err != nil {
			return fmt.Errorf("%s: %w", n, err)
		}
	}
	reply, err := nodes[0].Try("RAFT", "DIGEST")
	if err != nil {
		return err
	}
	if covered := harness.EqualDigests(c, reply); len(covered) != len(nodes) {
		return fmt.Errorf("only %v have a digest", covered)
	}
	return nil
}

// Eventually calls check until it returns nil.
func (c *Cluster) Eventually(what string, check func() error) {
	c.Helper()
	harness.EventuallyWithin(c, Patience, what, check)
}
