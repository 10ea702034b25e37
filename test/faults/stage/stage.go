// Package stage is a cluster to which faults can be done, and the operator who
// brings it back afterwards. Its nodes must be built with the tag "faults".
//
// Faults overlap, so every action suits any state: killing a dead node, or
// starting one that runs, does nothing. A node may end only for a reason that a
// fault gave it. All methods belong on the test's own goroutine.
package stage

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"holdfast/test/faults/agent"
	"holdfast/test/faults/history"
	"holdfast/test/faults/proxy"
	"holdfast/test/harness"
)

// A Stage is one cluster, from its forming to the end of the test.
type Stage struct {
	harness.T
	*rand.Rand
	Net      *proxy.Proxy
	Founders []*Node // each Recover leaves just these as members
	Spare    *Node   // for joins
	Stranger *Node   // for a fault to run as it likes; no member, and without clients

	// Overlapping says that another fault is in force, so that nothing can be
	// expected of the cluster.
	Overlapping bool

	cluster    *harness.Cluster
	began      time.Time
	events     []history.Event
	turn       int
	background sync.WaitGroup
}

// New prepares a cluster of that size. The first Recover forms it.
func New(t harness.T, began time.Time, seed uint64, size int) *Stage {
	harness.Binary(t) // or the first wait would count the time that the build takes
	net, err := proxy.New()
	if err != nil {
		t.Fatalf("starting the proxy: %v", err)
	}
	t.Cleanup(net.Close)
	s := &Stage{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), Net: net, cluster: harness.New(t), began: began}
	for range size {
		s.Founders = append(s.Founders, s.add())
	}
	s.Spare, s.Stranger = s.add(), s.add()
	for _, n := range s.Founders {
		n.member = true
	}
	s.announceAddresses()
	return s
}

func (s *Stage) add() *Node {
	n := &Node{Node: s.cluster.Add(), planPath: filepath.Join(s.TempDir(), "plan")}
	n.Env = []string{agent.PlanVariable + "=" + n.planPath}
	s.setPlan(n, agent.Plan{Name: n.ID, Proxy: s.Net.Addr()})
	return n
}

// Nodes returns the founders and the spare.
func (s *Stage) Nodes() []*Node { return append(s.Founders[:len(s.Founders):len(s.Founders)], s.Spare) }

// announceAddresses tells the proxy, the clients and the flags where the nodes are.
func (s *Stage) announceAddresses() {
	var founders []string
	for _, n := range s.Founders {
		founders = append(founders, n.ID+"="+n.PeerAddr)
	}
	for _, n := range s.Nodes() {
		n.Flags = []string{"--cluster-secret", harness.Secret, "--initial-cluster", strings.Join(founders, ",")}
		n.clientAddr.Store(new(n.Addr))
		s.Net.Register(n.ID, n.PeerAddr)
	}
}

// Readdress gives every node other ports for its next start.
func (s *Stage) Readdress() {
	first := harness.Ports(s)
	s.Note("every address changes, to ports from %d", first)
	for i, n := range s.Nodes() {
		n.Addr, n.PeerAddr = harness.Loopback(first+i), harness.Loopback(first+i+harness.PeerPortOffset)
	}
	s.announceAddresses()
}

// Note adds to the record of what was done.
func (s *Stage) Note(format string, args ...any) {
	s.events = append(s.events, history.Event{At: time.Since(s.began), Text: fmt.Sprintf(format, args...)})
}

// Events returns that record.
func (s *Stage) Events() []history.Event { return s.events }

// Between returns a random duration.
func (s *Stage) Between(least, most time.Duration) time.Duration {
	return least + time.Duration(s.Int64N(int64(most-least)))
}

// Linger lets things be for a while: mostly less than a node waits for a leader,
// and sometimes more.
func (s *Stage) Linger() {
	if s.IntN(4) == 0 {
		s.Outlast()
	} else {
		time.Sleep(s.Between(200*time.Millisecond, 800*time.Millisecond))
	}
}

// Outlast lets things be until a node without a leader has given up its commands.
func (s *Stage) Outlast() { time.Sleep(s.Between(1900*time.Millisecond, 2300*time.Millisecond)) }

// Expect waits until check returns nil. That it never does is a failure, unless
// faults overlap: then Expect only gives it a chance.
func (s *Stage) Expect(what string, check func() error) {
	const chance = 1500 * time.Millisecond
	began := time.Now()
	harness.Eventually(s, what, func() error {
		s.noticeExits()
		if err := check(); err != nil && (!s.Overlapping || time.Since(began) < chance) {
			return err
		}
		return nil
	})
}
