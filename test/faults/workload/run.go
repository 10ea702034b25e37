package workload

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"holdfast/server/client"
	"holdfast/test/faults/history"
)

const (
	// workTimeout outlasts a node's own patience, so that clients see UNCERTAIN.
	workTimeout = 3 * time.Second
	// watchTimeout is short, so that a frozen node wakes up to recent reads.
	watchTimeout = 300 * time.Millisecond
)

// A Target is a node that clients try, whether it runs or not.
type Target struct {
	Name    string
	Addr    func() string
	Options client.Options
}

// A Run is a workload at work.
type Run struct {
	Workload
	History history.History

	targets []Target
	clients int
	turns   atomic.Int64
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start sets clients to work on every target. Each rests between its turns, for
// rest on average.
func (w Workload) Start(began time.Time, seed uint64, targets []Target, rest time.Duration) *Run {
	ctx, stop := context.WithCancel(context.Background())
	r := &Run{Workload: w, History: history.History{Began: began}, targets: targets, stop: stop}
	for _, target := range targets {
		worker := r.newSession(seed, target, workTimeout)
		r.running.Go(func() { worker.repeat(ctx, w.Work, rest) })
		if w.Watch != nil {
			watcher := r.newSession(seed, target, watchTimeout)
			watcher.watching = true
			r.running.Go(func() { watcher.repeat(ctx, w.Watch, rest) })
		}
	}
	return r
}

func (r *Run) newSession(seed uint64, target Target, timeout time.Duration) *Session {
	id := r.clients
	r.clients++
	s := &Session{Client: r.newClient(id, target, timeout), Rand: rand.New(rand.NewPCG(seed, uint64(id))), run: r}
	for _, other := range r.targets {
		s.others = append(s.others, r.newClient(id, other, timeout))
	}
	return s
}

func (r *Run) newClient(id int, target Target, timeout time.Duration) *history.Client {
	return &history.Client{History: &r.History, ID: id, Node: target.Name, Addr: target.Addr, Options: target.Options, Timeout: timeout}
}

func (s *Session) repeat(ctx context.Context, turn func(*Session), rest time.Duration) {
	for ctx.Err() == nil {
		turn(s)
		time.Sleep(time.Duration(s.Int64N(2 * int64(rest))))
	}
	if s.watching && s.run.Finish != nil {
		s.run.Finish(s)
	}
	for _, c := range append(s.others, s.Client) {
		c.Close()
	}
}

func (r *Run) keyAt(n int64) string { return fmt.Sprintf("{%s:%d}", r.Name, n) }

// Turns returns how many of the workers' turns the cluster has answered.
func (r *Run) Turns() int64 { return r.turns.Load() }

// ReadBack adds the final state of every key to the history of a run that has
// ended. If it fails it can be called again.
func (r *Run) ReadBack(target Target) error {
	keys := map[string]bool{}
	for _, op := range r.History.Ops() {
		keys[keyOf(op)] = true
	}
	var reads [][]string
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if keyPattern.MatchString(key) {
			reads = append(reads, r.Audit(key)...)
		}
	}
	auditor := r.newClient(r.clients, target, workTimeout)
	defer auditor.Close()
	for pipeline := range slices.Chunk(reads, 100) {
		for _, op := range auditor.Pipeline(pipeline...) {
			if !succeeded(op) {
				return fmt.Errorf("%s: %s", target.Name, op.Summary())
			}
		}
	}
	return nil
}
