package sim

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"holdfast/test/faults/workload"
)

const (
	maxVoters = 5
	machines  = maxVoters + 1
)

// A round is one cluster, to which chance does faults while some workloads are at work on it.
type round struct {
	*Cluster
	*rand.Rand // for the plan alone, so that the nodes' own draws do not change it

	id         string // of the cluster
	members    map[*Node]membership
	commands   sync.WaitGroup // the operator's
	moved      bool           // a node has, so flags are out of date
	wrongClock *Node
}

func (r *round) play() {
	r.build()
	r.startLoad()
	for range 6 + r.IntN(13) {
		r.step()
	}
	r.recover()
	r.Eventually("every workload to be served", r.round.Load.Advanced())
	r.round.Load.Stop()
	for _, run := range r.round.Load {
		through := target(pick(r, r.wanted()))
		r.Eventually("the final reads of "+run.Name, func() error { return run.ReadBack(through) })
	}
	r.AwaitVoters(r.wanted()...)
}

// build draws the machines: their disks, and how far apart they are.
func (r *round) build() {
	r.JournalBytes, r.SnapshotLogBytes = 256<<10, 16<<10<<r.IntN(6)
	farthest := pick(r, []time.Duration{100 * time.Microsecond, 2 * time.Millisecond, 20 * time.Millisecond})
	slowest := pick(r, []time.Duration{200 * time.Microsecond, 2 * time.Millisecond, 10 * time.Millisecond})
	zones := map[*Node]int{}
	for range machines {
		n := r.Add()
		n.SyncTime, zones[n] = r.span(100*time.Microsecond, slowest), r.IntN(3)
		for _, other := range r.Except(n) {
			if zones[n] != zones[other] {
				r.SetDistance(n, other, r.span(farthest/4, farthest))
			}
		}
	}
	r.Note("zones %v, up to %s apart; syncs of up to %s", zones, farthest, slowest)
}

// form makes a cluster on some of the machines: all at once, or by growing it.
func (r *round) form() {
	size := pick(r, []int{1, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5})
	founders := pick(r, []int{size, size, 1, 1 + r.IntN(size)})
	r.Found(r.Nodes[:founders]...)
	r.id, r.members = r.Nodes[0].Folder().Cluster, map[*Node]membership{}
	for _, n := range r.Nodes[:founders] {
		r.members[n] = member
	}
	if founders == 1 && r.IntN(2) == 0 {
		r.Nodes[0].InitialCluster = nil // as if it had been started without flags
	}
	for _, n := range r.Nodes[founders:size] {
		r.admit(n)
	}
	r.recover()
	totals.Count("voters at the start", fmt.Sprint(size))
}

// startLoad forms the cluster and runs a few workloads on it, so that each is busy and the round is short.
func (r *round) startLoad() {
	workloads := slices.Clone(workload.All)
	r.Shuffle(len(workloads), func(i, j int) { workloads[i], workloads[j] = workloads[j], workloads[i] })
	workloads = workloads[:1+r.IntN(3)]
	if slices.ContainsFunc(workloads, func(w workload.Workload) bool { return w.Name == "counter" }) {
		r.JournalBytes = 3 << 20 // for its large batches
	}
	r.form()
	var targets []workload.Target
	for _, n := range r.Nodes {
		targets = append(targets, target(n))
	}
	rest := time.Duration(len(workloads)) * r.span(15*time.Millisecond, 150*time.Millisecond)
	r.round.Load = workload.StartAll(workloads, r.round.Began, r, targets, rest)
	time.Sleep(r.span(10*time.Millisecond, time.Second))
}

func target(n *Node) workload.Target {
	return workload.Target{Name: n.ID, Addr: n.Addr, Options: n.Options()}
}

// step does one thing to the cluster, and often strikes again at the moment that this leads to.
func (r *round) step() {
	if r.IntN(3) == 0 || r.Quorum() == nil && r.IntN(3) > 0 {
		r.repair()
		r.rest()
	}
	f, victim := r.draw(faults), r.victim()
	for len(f.leadsTo) > 0 && r.IntN(3) > 0 {
		moment := pick(r, f.leadsTo)
		await := r.Watch(moment)
		r.inject(f, victim)
		struck := await(4 * ElectionTimeout)
		if struck == nil {
			r.checkProgress()
			return
		}
		totals.Count("strikes just after", string(moment))
		time.Sleep(r.span(20*time.Microsecond, 200*time.Millisecond))
		if f, victim = r.draw(strikes), struck; moment == Spread { // the leader is then one of two that have it
			victim = cmp.Or(r.leader(), struck)
		}
		if r.IntN(5) == 0 {
			victim = r.victim()
		}
	}
	r.inject(f, victim)
	r.rest()
}

func (r *round) inject(f fault, victim *Node) {
	r.Note("FAULT %s", f.name)
	if f.inject(r, victim) {
		totals.Count("faults", f.name)
	}
}

// rest mostly checks for progress, and else lets the next fault come at any time.
func (r *round) rest() {
	if r.IntN(4) > 0 {
		r.checkProgress()
	}
	time.Sleep(r.span(time.Millisecond, 2500*time.Millisecond))
	r.inspect()
}

func (r *round) checkProgress() {
	if took, ok := r.AwaitProgress(); ok {
		totals.Count("checks of progress, by election timeouts until a commit", fmt.Sprintf("up to %2d", took/ElectionTimeout+1))
	}
}

// inspect fails the round if a node has ended without a reason, or belongs to another cluster.
func (r *round) inspect() {
	for _, n := range r.Nodes {
		if id := n.Folder().Cluster; id != "" && id != r.id {
			r.Fatalf("%s belongs to a second cluster", n)
		}
		switch err := n.Err(); {
		case err == nil, n.disk.Failing() && errors.Is(err, errInjected), r.members[n] == leaving && errors.Is(err, errRemoved):
		default:
			r.Fatalf("%s has ended: %v", n, err)
		}
	}
}

// victim returns the leader half of the time, and else any member.
func (r *round) victim() *Node {
	other, first := pick(r, r.present()), r.IntN(2) == 0
	if leader := r.leader(); leader != nil && first {
		return leader
	}
	return other
}

// span returns a duration in which each order of magnitude is as likely as any other.
func (r *round) span(least, most time.Duration) time.Duration {
	return time.Duration(float64(least) * math.Pow(float64(most)/float64(least), r.Float64()))
}

func pick[T any](r *round, from []T) T { return from[int(r.Float64()*float64(len(from)))] }
