package pubsub

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"holdfast/cluster/api"
	"holdfast/core/topics"
	"holdfast/fsm/fsmtest"
)

// A rig is a hub over a machine whose notices arrive only when told to.
type rig struct {
	*Hub
	t *testing.T

	mu      sync.Mutex
	machine *fsmtest.Machine
	failure error // an uncertain write is applied all the same
	heard   []string
}

func run(t *testing.T, test func(*rig, api.Subscriber)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, machine: fsmtest.New(false)}
		r.Hub = New(r.execute)
		defer r.Close()
		test(r, r.NewSubscriber(r))
	})
}

func (r *rig) execute(request api.Request) (api.Result, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failure == nil || errors.Is(r.failure, api.ErrUncertain) {
		r.machine.Execute(request.Commands, true)
	}
	return api.Result{Ran: 1}, r.failure
}

func (r *rig) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failure = err
}

func (r *rig) note(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.heard = append(r.heard, text)
}

func (r *rig) Changed(_ api.TopicKind, name string, on bool) { r.note(fmt.Sprint(name, " ", on)) }
func (r *rig) Deliver(m api.Message)                         { r.note(m.Payload) }
func (r *rig) Lost()                                         { r.note("lost") }

func (r *rig) start(change func(api.TopicKind, []string) error, names ...string) {
	go func() { r.note(fmt.Sprint("returned ", change(api.Channel, names))) }()
	synctest.Wait()
}

func (r *rig) catchUp() {
	for _, notice := range r.machine.TakeNotices() {
		r.Hear(notice)
	}
	synctest.Wait()
}

func (r *rig) expect(subscribed bool, heard ...string) {
	r.t.Helper()
	time.Sleep(time.Second)
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := r.machine.MemoryBytes() > 0; got != subscribed || !slices.Equal(r.heard, heard) {
		r.t.Fatalf("subscribed: %t, heard %q; want %t, %q", got, r.heard, subscribed, heard)
	}
	r.heard = nil
}

func TestAChangeWaitsForTheNodesOwnReplica(t *testing.T) {
	run(t, func(r *rig, s api.Subscriber) {
		r.start(s.Subscribe, "a", "b")
		r.expect(true)
		r.catchUp()
		r.expect(true, "a true", "b true", "returned <nil>")
		r.start(s.Unsubscribe, "a", "b")
		r.catchUp()
		r.LoseAll() // it has nothing to lose
		r.expect(false, "a false", "b false", "returned <nil>")
	})
}

func TestLosingEndsAChangeAndAllThatFollows(t *testing.T) {
	run(t, func(r *rig, s api.Subscriber) {
		r.start(s.Subscribe, "a")
		r.LoseAll()
		synctest.Wait()
		r.catchUp()
		r.Hear(topics.Notice{To: topics.Subscriber{Serial: 1}, Payload: "late"})
		r.expect(false, "lost", fmt.Sprint("returned ", api.ErrUncertain))
	})
}

func TestOnlyAnOpenOutcomeLosesASubscriber(t *testing.T) {
	run(t, func(r *rig, s api.Subscriber) {
		r.fail(api.ErrTryAgain)
		r.start(s.Subscribe, "a")
		r.expect(false, fmt.Sprint("returned ", api.ErrTryAgain))
		r.fail(api.ErrUncertain)
		r.start(s.Subscribe, "a")
		r.expect(false, "lost", fmt.Sprint("returned ", api.ErrUncertain))
	})
}

func TestADepartureIsLoggedOnceThereIsALeader(t *testing.T) {
	run(t, func(r *rig, s api.Subscriber) {
		r.start(s.Subscribe, "a")
		r.catchUp()
		r.fail(api.ErrTryAgain)
		s.Close()
		r.expect(true, "a true", "returned <nil>")
		r.fail(nil)
		r.expect(false)
	})
}
