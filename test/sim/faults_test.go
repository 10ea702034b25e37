package sim

import (
	"slices"
	"time"

	"holdfast/cluster"
	"holdfast/cluster/disk/simdisk"
)

var errInjected, errRemoved = simdisk.ErrInjected, cluster.ErrRemoved

// A fault does harm, or is an operator's step. It reports false if the promise does not
// cover it in the cluster's present state. It need not undo anything: repair does.
type fault struct {
	name    string
	weight  int
	leadsTo []Moment
	inject  func(r *round, victim *Node) bool
}

var (
	failover = []Moment{Voted, Elected, Elected}
	change   = []Moment{Changed, Spread, Spread}
)

// strikes take effect at once, so they suit a chosen moment.
var strikes = []fault{
	{"kill", 8, failover, always((*Node).Kill)},
	{"power-loss", 4, failover, always((*Node).LosePower)},
	{"partition", 2, failover, func(r *round, n *Node) bool { return r.part(Link{Hold: true}, n) }},
	// The others find a leader dead, and replace it while it still leads: the best chance for a stale read.
	{"partition-refusing", 2, failover, func(r *round, n *Node) bool { return r.part(Link{Refuse: true}, n) }},
	{"hung-disk", 1, failover, always((*Node).HangDisk)},
}

var faults = append([]fault{
	{"restart", 2, failover, func(r *round, n *Node) bool {
		n.Stop()
		r.start(n)
		return true
	}},
	{"crash-all", 2, failover, func(r *round, _ *Node) bool {
		crash := pick(r, []func(*Node){(*Node).Kill, (*Node).LosePower})
		for _, n := range r.Nodes {
			crash(n)
		}
		time.Sleep(r.span(time.Millisecond, 2*time.Second))
		r.startAll()
		return true
	}},
	{"failed-disk", 1, failover, func(r *round, n *Node) bool {
		n.FailDisk(r.IntN(20), pick(r, []int{1, 1000}))
		return true
	}},
	{"one-way", 2, failover, func(r *round, n *Node) bool {
		from, to := []*Node{n}, r.Except(n)
		if r.IntN(2) == 0 {
			from, to = to, from
		}
		r.Impair(from, to, Link{Hold: true})
		return true
	}},
	{"cut-link", 2, failover, func(r *round, n *Node) bool {
		a, b, link := []*Node{n}, []*Node{pick(r, r.Except(n))}, pick(r, []Link{{Hold: true}, {Refuse: true}})
		r.Impair(a, b, link)
		r.Impair(b, a, link)
		return true
	}},
	{"delay", 1, nil, func(r *round, n *Node) bool {
		return r.part(Link{Delay: r.span(time.Millisecond, 30*time.Millisecond)}, n)
	}},
	{"reset-links", 3, nil, func(r *round, n *Node) bool {
		reset := pick(r, []func(*Node){r.Reset, r.ResetIncoming})
		for range 1 + r.IntN(6) {
			reset(n)
			time.Sleep(r.span(time.Millisecond, 200*time.Millisecond))
		}
		return true
	}},
	{"silent-links", 2, failover, func(r *round, n *Node) bool {
		pick(r, []func(*Node){r.Silence, r.SilenceBusiest})(n)
		return true
	}},
	{"wrong-clock", 2, nil, (*round).skew},
	{"snapshot", 3, []Moment{Snapshotted}, func(r *round, n *Node) bool { return r.command(n, "RAFT", "SNAPSHOT") }},
	{"transfer", 3, failover, func(r *round, n *Node) bool { return r.command(n, "RAFT", "TRANSFER", pick(r, r.present()).ID) }},
	{"join", 6, change, (*round).join},
	{"leave", 8, change, (*round).leave},
	{"wipe", 5, change, (*round).wipe},
	{"move", 2, change, (*round).move},
}, strikes...)

func always(action func(*Node)) func(*round, *Node) bool {
	return func(_ *round, n *Node) bool {
		up := n.Up()
		action(n)
		return up
	}
}

func (r *round) draw(from []fault) fault {
	var lots []fault
	for _, f := range from {
		lots = append(lots, slices.Repeat([]fault{f}, f.weight)...)
	}
	return pick(r, lots)
}

// part sometimes gives the victim company.
func (r *round) part(link Link, victim *Node) bool {
	group := []*Node{victim}
	if other := pick(r, r.Except(victim)); r.IntN(3) == 0 {
		group = append(group, other)
	}
	r.Part(link, group...)
	return true
}

// skew makes one clock wrong for the rest of the round, where it can never be a majority.
func (r *round) skew(n *Node) bool {
	if r.wrongClock != nil || len(r.voters()) < 3 || len(r.voters()) < len(r.present()) {
		return false
	}
	r.wrongClock = n
	n.SetClock(pick(r, []time.Duration{-time.Hour, time.Hour}))
	return true
}
