//go:build faults

package faults

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"holdfast/test/faults/proxy"
	"holdfast/test/faults/stage"
	"holdfast/test/harness"
)

func TestSentinelInPartitions(t *testing.T) {
	t.Parallel()
	s := stage.New(t, time.Now(), *seed, 3)
	first := harness.Ports(t)
	for i, n := range s.Founders {
		n.SentinelAddr = harness.Loopback(first + i)
		n.Flags = append(n.Flags, "--sentinel-listen", n.SentinelAddr)
	}
	s.Recover()

	// named returns the first node that a Sentinel names.
	named := func(by *stage.Node) *stage.Node {
		at := -1
		s.Expect(by.ID+" to name a node", func() error {
			addr, err := by.AskSentinel()
			if at = slices.IndexFunc(s.Founders, func(n *stage.Node) bool { return n.Addr == addr }); at < 0 {
				return errors.Join(fmt.Errorf("it names %q", addr), err)
			}
			return nil
		})
		return s.Founders[at]
	}
	expectNamed := func(want *stage.Node, by ...*stage.Node) {
		t.Helper()
		for _, n := range by {
			if got := named(n); got != want {
				t.Fatalf("%s names %s, want %s", n, got, want)
			}
		}
	}
	part := func(a, b *stage.Node) {
		s.Net.Impose(proxy.Rule{Hold: true, Match: func(r proxy.Route) bool {
			return r.From == a.ID && r.To == b.ID || r.From == b.ID && r.To == a.ID
		}})
	}

	a := named(s.Any())
	others := s.Others(a)
	b, c := others[0], others[1]
	a.Do("RAFT", "TRANSFER", b.ID)

	// A Sentinel that cannot reach the named node does not take it for dead.
	part(a, c)
	s.Outlast()
	expectNamed(a, a, b, c)

	// Cut off altogether, the named node names none, and the others agree on another.
	part(a, b)
	if addr, err := a.AskSentinel(); addr == a.Addr || err != nil {
		t.Fatalf("cut off, %s names %q, %v", a, addr, err)
	}
	next := named(c)
	if next == a {
		t.Fatalf("%s is still named", a)
	}
	expectNamed(next, b, c)

	// Once it reaches a follower again, it learns of that, though it cannot serve itself.
	s.Net.Heal()
	part(a, s.Leader())
	expectNamed(next, a)

	s.Recover()
	expectNamed(next, a, b, c)
}
