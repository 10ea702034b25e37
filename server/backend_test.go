package server

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"holdfast/cluster/api"
	"holdfast/core"
	"holdfast/core/reply"
	"holdfast/core/wire"
)

// A fakeBackend runs commands on a core.State whose clock stands still, and
// records what it was asked.
type fakeBackend struct {
	// before, if set, is called first by Execute, and may fail it.
	before func(api.Request) error
	// maxRan, if set, ends each run after so many commands.
	maxRan int

	mu       sync.Mutex
	state    *core.State
	status   api.Status
	refusal  error
	held     chan struct{}
	master   string
	adminErr error
	waiters  map[uint64]*fakeWaiter
	serial   uint64
	calls    []string
	inboxes  []api.Inbox
}

func newBackend() *fakeBackend {
	b := &fakeBackend{state: core.New(), waiters: map[uint64]*fakeWaiter{}}
	b.state.Advance(core.Moment{ElapsedUs: 1e15}, 1)
	b.status = api.Status{ID: "n1", Role: api.Leader, Leader: "n1", Serving: true}
	return b
}

func (b *fakeBackend) locked(do func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	do()
}

// takeCalls returns the calls since the last time. A run reads like "write 0:SET 1:GET".
func (b *fakeBackend) takeCalls() (calls []string) {
	b.locked(func() { calls, b.calls = b.calls, nil })
	return calls
}

func (b *fakeBackend) waiting() (n int) {
	b.locked(func() { n = len(b.waiters) })
	return n
}

func (b *fakeBackend) Execute(request api.Request) (api.Result, error) {
	if b.before != nil {
		if err := b.before(request); err != nil {
			return api.Result{}, err
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	var commands []wire.Command
	words := []string{map[bool]string{false: "read", true: "write"}[request.Write]}
	for r := wire.NewReader(request.Commands); r.More(); {
		var cmd wire.Command
		if r.Command(&cmd); r.Err() != nil {
			return api.Result{}, r.Err()
		}
		commands, words = append(commands, cmd), append(words, fmt.Sprintf("%d:%s", cmd.DB, cmd.Args[0]))
	}
	b.calls = append(b.calls, strings.Join(words, " "))
	if b.maxRan > 0 {
		commands = commands[:min(len(commands), b.maxRan)]
	}
	return b.apply(commands), nil
}

func (b *fakeBackend) apply(commands []wire.Command) (result api.Result) {
	var out reply.Writer
	for _, cmd := range commands {
		b.serial++
		id := core.WaiterID{Origin: "n1", Serial: b.serial}
		if b.state.Apply(cmd, core.Ticket{ID: id, PopReceipts: true}, &out) {
			b.waiters[b.serial] = &fakeWaiter{backend: b, id: id, done: make(chan struct{})}
			result.Waiter = b.waiters[b.serial]
			break
		}
		if len(b.state.PopReceipt()) > 0 {
			result.Pops = append(result.Pops, api.Pop{Command: result.Ran, PutBack: func() { _ = b.admin("put back", string(cmd.Args[0])) }})
		}
		result.Ran++
	}
	for _, outcome := range b.state.TakeOutcomes() {
		b.waiters[outcome.Waiter.Serial].finish(slices.Clone(outcome.Reply), nil)
	}
	result.Replies = out.Buf
	return result
}

type fakeWaiter struct {
	backend *fakeBackend
	id      core.WaiterID
	done    chan struct{}
	reply   []byte
	err     error
}

func (w *fakeWaiter) Done() <-chan struct{}    { return w.done }
func (w *fakeWaiter) Outcome() ([]byte, error) { return w.reply, w.err }
func (w *fakeWaiter) Interrupt()               { w.withdraw("interrupt") }
func (w *fakeWaiter) Abandon()                 { w.withdraw("abandon") }

func (w *fakeWaiter) withdraw(call string) {
	w.backend.locked(func() {
		w.backend.calls = append(w.backend.calls, call)
		if w.backend.state.Withdraw(w.id) {
			w.finish(nil, api.ErrStopping)
		}
	})
}

func (w *fakeWaiter) finish(reply []byte, err error) {
	w.reply, w.err = reply, err
	delete(w.backend.waiters, w.id.Serial)
	close(w.done)
}

func (b *fakeBackend) Status() (status api.Status) {
	b.locked(func() { status = b.status })
	return status
}

func (b *fakeBackend) Refusal() (err error) {
	b.locked(func() { err = b.refusal })
	return err
}

func (b *fakeBackend) Held() (over <-chan struct{}) {
	b.locked(func() { over = b.held })
	return over
}

func (b *fakeBackend) ReplicaOf(context.Context) (addr string) {
	b.locked(func() { addr = b.master })
	return addr
}

func (b *fakeBackend) admin(words ...string) (err error) {
	b.locked(func() { b.calls, err = append(b.calls, strings.Join(words, ",")), b.adminErr })
	return err
}

func (b *fakeBackend) Join(_ context.Context, id, addr string) error {
	return b.admin("join", id, addr)
}
func (b *fakeBackend) Leave(_ context.Context, id string) error    { return b.admin("leave", id) }
func (b *fakeBackend) Transfer(_ context.Context, id string) error { return b.admin("transfer", id) }
func (b *fakeBackend) Snapshot(context.Context) error              { return b.admin("snapshot") }

func (b *fakeBackend) Members(context.Context) ([]api.Member, error) {
	return []api.Member{
		{ID: "n1", Role: api.Leader, Addr: "a:1", PeerAddr: "a:2", Reachable: true},
		{ID: "n2", Role: api.Learner, Addr: "b:1", PeerAddr: "b:2", Lag: 7},
	}, b.admin("members")
}

func (b *fakeBackend) Digests(context.Context) ([]api.Digest, error) {
	return []api.Digest{{ID: "n1", Hash: "aa"}, {ID: "n2", Hash: "bb"}}, b.admin("digests")
}
