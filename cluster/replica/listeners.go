package replica

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"holdfast/fsm"
	"holdfast/fsm/batch"
)

// A marked state pins memory that the machine has moved on from, so few are
// kept, and not for long: until its digest is taken, or memory runs short.
const (
	markLifetime = 5 * time.Second
	maxMarks     = 16
)

// ErrMarkMissed reports that the state at a mark is no longer to be had: it was
// skipped by a snapshot, given up for its memory, or asked for too late.
var ErrMarkMissed = errors.New("the state at that position is gone")

// listeners is the machine's observer.
type listeners struct {
	subscriptions map[batch.Origin]*subscription // under Replica.mu

	marksMu sync.Mutex
	marks   []mark // oldest first
}

type subscription struct{ to batch.Receiver }

type mark struct {
	index uint64
	state *fsm.Snapshot
}

func newListeners() listeners { return listeners{subscriptions: map[batch.Origin]*subscription{}} }

func (l *listeners) Receiver(origin batch.Origin) batch.Receiver {
	if s := l.subscriptions[origin]; s != nil {
		return s.to
	}
	return nil
}

func (l *listeners) Marked(index uint64, state *fsm.Snapshot) {
	l.marksMu.Lock()
	l.marks = append(l.marks, mark{index, state})
	oldest := l.marks[max(len(l.marks)-maxMarks, 0)].index
	l.marksMu.Unlock()
	l.forgetBefore(oldest)
	time.AfterFunc(markLifetime, func() { l.forgetBefore(index + 1) })
}

func (l *listeners) forgetBefore(index uint64) {
	l.marksMu.Lock()
	defer l.marksMu.Unlock()
	for len(l.marks) > 0 && l.marks[0].index < index {
		l.marks[0] = mark{}
		l.marks = l.marks[1:]
	}
}

// forgetMarksIf asks only if there are any.
func (l *listeners) forgetMarksIf(crowded func() bool) {
	l.marksMu.Lock()
	defer l.marksMu.Unlock()
	if len(l.marks) > 0 && crowded() {
		l.marks = nil
	}
}

func (l *listeners) takeMarked(index uint64) *fsm.Snapshot {
	l.marksMu.Lock()
	defer l.marksMu.Unlock()
	for i, m := range l.marks {
		if m.index == index {
			l.marks = slices.Delete(l.marks, i, i+1)
			return m.state
		}
	}
	return nil
}

// Subscribe gives a receiver what is kept for an origin, and then all that
// follows, with no gap between. That lasts until cancel is called, or the
// origin subscribes again.
func (r *Replica) Subscribe(origin batch.Origin, to batch.Receiver) (cancel func(), err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.machine == nil {
		return nil, ErrUnavailable
	}
	if err := r.machine.Replay(origin, to); err != nil {
		return nil, err
	}
	own := &subscription{to}
	r.listeners.subscriptions[origin] = own
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.listeners.subscriptions[origin] == own {
			delete(r.listeners.subscriptions, origin)
		}
	}, nil
}

// Digest returns the hash of the state as of the fsm.OpMark entry at index, once.
func (r *Replica) Digest(ctx context.Context, index uint64) (string, error) {
	if err := r.AwaitApplied(ctx, index); err != nil {
		return "", err
	}
	state := r.listeners.takeMarked(index)
	if state == nil {
		return "", ErrMarkMissed
	}
	return state.Digest(), nil
}
