//go:build linux && failover

package failover

import (
	"errors"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"holdfast/test/harness"
)

const rounds = 11

type cluster struct {
	b      *testing.B
	system system
	hosts  []*host
}

func start(b *testing.B, s system) *cluster {
	b.Helper()
	c := &cluster{b: b, system: s, hosts: newHosts(b)}
	for _, h := range c.hosts {
		c.launch(h)
	}
	return c
}

func (c *cluster) launch(h *host) { h.start(c.system.command(h, c.hosts)) }

// roles waits until all the given hosts serve and one of them leads.
func (c *cluster) roles(hosts ...*host) (leader *host, followers []*host) {
	harness.Eventually(c.b, "a leader and its followers serve", func() error {
		leader, followers = nil, nil
		for _, h := range hosts {
			if leads, err := c.system.leads(h); err != nil {
				return err
			} else if leads {
				leader = h
			} else {
				followers = append(followers, h)
			}
		}
		if len(followers) != len(hosts)-1 {
			return errors.New("not just one leads")
		}
		return nil
	})
	return leader, followers
}

func (c *cluster) check(err error) {
	if err != nil {
		c.b.Fatal(err)
	}
}

// longestWait has a client on each host write without pause during an event,
// and returns the longest that a write took.
func (c *cluster) longestWait(hosts []*host, event func()) time.Duration {
	var over atomic.Bool
	var clients errgroup.Group
	longest := make([]time.Duration, len(hosts))
	for i, h := range hosts {
		write, err := c.system.connect(h)
		c.check(err)
		clients.Go(func() error {
			for !over.Load() {
				began := time.Now()
				if err := write(); err != nil {
					return err
				}
				longest[i] = max(longest[i], time.Since(began))
			}
			return nil
		})
	}
	time.Sleep(100*time.Millisecond + rand.N(200*time.Millisecond)) // out of step with the heartbeats
	event()
	time.Sleep(100 * time.Millisecond)
	over.Store(true)
	c.check(clients.Wait())
	return slices.Max(longest)
}

// A loss befalls the leader, and is then undone.
type loss struct {
	name         string
	strike, undo func(c *cluster, leader *host, followers []*host)
}

func relaunch(c *cluster, leader *host, _ []*host) { c.launch(leader) }

var losses = []loss{
	{"killed", func(_ *cluster, l *host, _ []*host) { l.stop(syscall.SIGKILL) }, relaunch},
	{
		"frozen",
		func(_ *cluster, l *host, _ []*host) { l.server.Signal(syscall.SIGSTOP) },
		func(_ *cluster, l *host, _ []*host) { l.server.Signal(syscall.SIGCONT) },
	},
	{"cut-off", func(_ *cluster, l *host, _ []*host) { l.cut() }, func(_ *cluster, l *host, _ []*host) { l.mend() }},
	{"restarted", func(c *cluster, l *host, _ []*host) { l.stop(syscall.SIGTERM); c.launch(l); c.roles(c.hosts...) }, nil},
	{"transfer", func(c *cluster, l *host, f []*host) { c.check(c.system.transfer(l, f[0])) }, nil},
}

// BenchmarkLeader reports the longest wait of a client on either other node: the
// median and the worst of several rounds.
func BenchmarkLeader(b *testing.B) {
	for _, l := range losses {
		b.Run(l.name+"/holdfast", func(b *testing.B) { measure(start(b, holdfast{}), l) })
		b.Run(l.name+"/etcd", func(b *testing.B) { measure(start(b, etcd{}), l) })
	}
}

func measure(c *cluster, l loss) {
	var waits []time.Duration
	for range rounds {
		c.roles(c.hosts...)
		time.Sleep(time.Second) // the last round's victim settles
		leader, followers := c.roles(c.hosts...)
		waits = append(waits, c.longestWait(followers, func() { l.strike(c, leader, followers) }))
		if l.undo != nil {
			c.roles(followers...)
			l.undo(c, leader, followers)
		}
	}
	slices.Sort(waits)
	report(c.b, "median-ms", waits[rounds/2])
	report(c.b, "worst-ms", waits[rounds-1])
}

func report(b *testing.B, unit string, d time.Duration) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(d.Seconds()*1000, unit)
}

func (c *cluster) number(h *host, field string) int64 {
	n, err := holdfast{}.number(h, field)
	c.check(err)
	return n
}

// BenchmarkReturn reports how long after its start a node that was down for a
// minute gets its first new entry, and has applied the last.
func BenchmarkReturn(b *testing.B) {
	c := start(b, holdfast{})
	leader, followers := c.roles(c.hosts...)
	absent := followers[0]
	absent.stop(syscall.SIGKILL)
	behind := c.number(leader, "raft_last_index")
	write, err := c.system.connect(leader)
	c.check(err)
	for range 6000 {
		c.check(write())
		time.Sleep(10 * time.Millisecond)
	}
	last, began := c.number(leader, "raft_last_index"), time.Now()
	c.launch(absent)
	reaches := func(field string, index int64) time.Duration {
		harness.Eventually(b, field, func() error {
			if n, err := (holdfast{}).number(absent, field); err != nil || n < index {
				return errors.Join(errors.New("not yet"), err)
			}
			return nil
		})
		return time.Since(began)
	}
	report(b, "first-entry-ms", reaches("raft_last_index", behind+1))
	report(b, "caught-up-ms", reaches("raft_applied_index", last))
}

// BenchmarkFullLoad counts the elections and snapshots of ten minutes in which
// every node takes all the pipelined writes that it can.
func BenchmarkFullLoad(b *testing.B) {
	c := start(b, holdfast{})
	leader, _ := c.roles(c.hosts...)
	firstTerm := c.number(leader, "raft_term")
	var loads []*harness.Process
	for _, h := range c.hosts {
		flags := strings.Fields("-q -l -t set,incr,get -c 50 -P 16 -d 64 -r 1000000 -n 1000000 -h " + h.ip)
		loads = append(loads, harness.Spawn(b, "load", exec.Command("redis-benchmark", flags...)))
	}
	snapshots := map[int64]bool{0: true}
	for end := time.Now().Add(10 * time.Minute); time.Now().Before(end); time.Sleep(time.Second) {
		snapshots[c.number(leader, "raft_snapshot_index")] = true
	}
	for _, load := range loads {
		if !load.Running() {
			b.Fatal("a client got an error")
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(c.number(leader, "raft_term")-firstTerm), "elections")
	b.ReportMetric(float64(len(snapshots)-1), "snapshots")
}
