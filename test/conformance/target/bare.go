package target

import (
	"context"
	"errors"
	"net"
	"reflect"
	"sync"
	"testing"
	"time"

	"holdfast/cluster/api"
	"holdfast/cluster/pubsub"
	"holdfast/cluster/users"
	"holdfast/core/topics"
	"holdfast/fsm/batch"
	"holdfast/fsm/fsmtest"
	"holdfast/server"
	"holdfast/test/harness"
)

// Bare serves a state machine without Raft, on a virtual clock.
func Bare(t *testing.T, password string) Target {
	return serve(t, password, &backend{machine: fsmtest.New(false)})
}

// Twin is Bare with a second machine in step, which is snapshotted and restored
// after every entry. The test fails when the two differ in a reply, an outcome,
// their digest or their accounted memory.
func Twin(t *testing.T, password string) Target {
	return serve(t, password, &backend{machine: fsmtest.New(false), twin: fsmtest.New(true)})
}

func serve(t *testing.T, password string, b *backend) Target {
	b.t, b.waiters, b.Hub = t, map[uint64]*waiter{}, pubsub.New(b.Execute)
	b.users = users.New(b.Execute, func() {})
	t.Cleanup(b.Close)
	listener, err := net.Listen("tcp", harness.Loopback(0))
	if err != nil {
		t.Fatal(err)
	}
	s := server.New(server.Config{Password: password, Version: "test"}, b)
	served := make(chan error, 1)
	go func() { served <- s.Serve(listener) }()
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), harness.Patience)
		defer cancel()
		if err := errors.Join(s.Shutdown(ctx), <-served); err != nil {
			t.Errorf("stopping the server: %v", err)
		}
	})
	return Target{
		Addr: listener.Addr().String(), Traits: []Trait{Holdfast, VirtualClock},
		Advance: b.advance, Waiters: b.countWaiters,
	}
}

// A backend stands in for the cluster beneath a server.
type backend struct {
	noRaft
	*pubsub.Hub
	users *users.Directory
	t     *testing.T

	mu      sync.Mutex
	machine *fsmtest.Machine
	twin    *fsmtest.Machine // nil if there is none, or once it has differed
	waiters map[uint64]*waiter
}

// An effect is all that can be seen of one call to a machine.
type effect struct {
	Result      batch.Result
	Waiter      uint64
	Outcomes    []batch.Outcome
	Notices     []topics.Notice
	Digest      string
	MemoryBytes int64
}

func (b *backend) Execute(request api.Request) (api.Result, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	e := b.step(string(request.Commands), func(m *fsmtest.Machine) (e effect) {
		e.Result, e.Waiter = m.Execute(request.Commands, request.Write)
		return e
	})
	// A read's replies lie in a buffer that the next read uses again.
	result := api.Result{Ran: e.Result.Ran, Replies: append([]byte(nil), e.Result.Replies...)}
	if e.Result.Waiting {
		w := &waiter{backend: b, id: e.Waiter, done: make(chan struct{})}
		b.waiters[w.id], result.Waiter = w, w
	}
	b.deliver(e.Outcomes)
	return result, nil
}

func (b *backend) Users() api.Users { return b.users }

func (b *backend) advance(d time.Duration) {
	b.change("advancing the clock", func(m *fsmtest.Machine) { m.Advance(d) })
}

func (b *backend) change(what string, call func(*fsmtest.Machine)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.deliver(b.step(what, func(m *fsmtest.Machine) effect {
		call(m)
		return effect{}
	}).Outcomes)
}

// step makes a call to the machine and to its twin.
func (b *backend) step(what string, call func(*fsmtest.Machine) effect) effect {
	observe := func(m *fsmtest.Machine) effect {
		e := call(m)
		e.Outcomes, e.Notices = m.TakeOutcomes(), m.TakeNotices()
		if b.twin != nil {
			e.Digest, e.MemoryBytes = m.Digest(), m.MemoryBytes()
		}
		return e
	}
	e := observe(b.machine)
	if b.twin != nil {
		if twin := observe(b.twin); !reflect.DeepEqual(e, twin) {
			b.t.Errorf("the twin differs after %.200q:\nbare: %+v\ntwin: %+v", what, e, twin)
			b.twin = nil
		}
	}
	for _, notice := range e.Notices {
		b.Hear(notice)
	}
	return e
}

func (b *backend) deliver(outcomes []batch.Outcome) {
	for _, outcome := range outcomes {
		w, ok := b.waiters[outcome.Waiter]
		if !ok {
			b.t.Errorf("an outcome for %d, which is not waiting", outcome.Waiter)
			continue
		}
		delete(b.waiters, w.id)
		w.reply = outcome.Reply
		close(w.done)
	}
}

func (b *backend) countWaiters() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.waiters)
}

type waiter struct {
	backend *backend
	id      uint64
	done    chan struct{}
	reply   []byte // empty if it was withdrawn
}

func (w *waiter) Done() <-chan struct{} { return w.done }
func (w *waiter) Interrupt()            { w.withdraw(false) }
func (w *waiter) Abandon()              { w.withdraw(true) }

func (w *waiter) Outcome() ([]byte, error) {
	if len(w.reply) == 0 {
		return nil, api.ErrStopping
	}
	return w.reply, nil
}

func (w *waiter) withdraw(clientGone bool) {
	w.backend.change("a withdrawal", func(m *fsmtest.Machine) {
		m.Withdraw(batch.Withdrawal{Waiter: w.id, ClientGone: clientGone})
		if clientGone {
			delete(w.backend.waiters, w.id) // no outcome follows
		}
	})
}

// noRaft refuses the admin commands.
type noRaft struct{}

var errNoRaft = errors.New("a bare state machine has no Raft")

func (noRaft) Status() api.Status                            { return api.Status{ID: "bare", Serving: true} }
func (noRaft) Refusal() error                                { return nil }
func (noRaft) Held() <-chan struct{}                         { return nil }
func (noRaft) ReplicaOf(context.Context) string              { return "" }
func (noRaft) Members(context.Context) ([]api.Member, error) { return nil, errNoRaft }
func (noRaft) Digests(context.Context) ([]api.Digest, error) { return nil, errNoRaft }
func (noRaft) Backup(context.Context) (api.Backup, error)    { return nil, errNoRaft }
func (noRaft) Join(context.Context, string, string) error    { return errNoRaft }
func (noRaft) Leave(context.Context, string) error           { return errNoRaft }
func (noRaft) Transfer(context.Context, string) error        { return errNoRaft }
func (noRaft) Snapshot(context.Context) error                { return errNoRaft }
