package forward

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"holdfast/fsm"
	"holdfast/fsm/batch"
)

// A Session is the leader's side of one origin's attachment.
type Session interface {
	Propose(number uint64, payload []byte) error
	// ReadAt answers reads that reached their origin before it saw itself in originTerm.
	ReadAt(originTerm uint64, runs []byte) ([]byte, error)
	Done() <-chan struct{}
}

// An Attacher opens a session for one boot of the follower. It lasts until ctx ends.
type Attacher func(ctx context.Context, boot uint64, to batch.Receiver) (Session, error)

// Serve is the leader's end of a link. It returns, and closes conn, when the
// link or the session ends.
func Serve(ctx context.Context, conn net.Conn, silence time.Duration, attach Attacher) {
	l := newLink(ctx, conn, silence)
	defer l.close()
	greeting, err := l.receive()
	if err != nil || greeting.kind != kindAttach {
		return
	}
	out := &outbox{ready: make(chan struct{}, 1)}
	session, err := attach(l.ctx, greeting.number, out)
	if errors.Is(err, fsm.ErrOldBoot) && l.send(frame{kind: kindOldBoot}) == nil {
		_, _ = l.receive() // the follower closes once it has read that
	}
	if err != nil {
		return
	}
	out.add(frame{kind: kindAttached})
	go out.sendAll(l, session.Done())

	reads := make(chan frame, 1) // an origin has one read under way
	defer close(reads)
	go answerReads(l, session, reads)
	for {
		switch f, err := l.receive(); {
		case err != nil:
			return
		case f.kind == kindRead:
			reads <- f
		case f.kind != kindBatch || session.Propose(f.number, f.body) != nil:
			return
		}
	}
}

func answerReads(l *link, session Session, reads <-chan frame) {
	for f := range reads {
		results, err := session.ReadAt(f.number, f.body)
		if err != nil || l.send(frame{kind: kindReadDone, body: results}) != nil {
			l.close()
		}
	}
}

// An outbox keeps the state machine from waiting on the network. It holds at
// most one batch's results, and an outcome for each of the follower's clients.
type outbox struct {
	mu     sync.Mutex
	frames []frame
	ready  chan struct{}
}

func (o *outbox) Answered(number uint64, results []byte) {
	o.add(frame{kind: kindAnswered, number: number, body: results})
}

func (o *outbox) Decided(outcome batch.Outcome) {
	f := frame{kind: kindDecided, number: outcome.Number, waiter: outcome.Waiter, body: outcome.Reply}
	if len(outcome.Reply) == 0 {
		f.kind, f.body = kindUnserved, outcome.Command
	}
	if len(outcome.Receipt) > 0 {
		o.add(frame{kind: kindReceipt, body: outcome.Receipt}, f)
	} else {
		o.add(f)
	}
}

func (o *outbox) add(frames ...frame) {
	o.mu.Lock()
	o.frames = append(o.frames, frames...)
	o.mu.Unlock()
	select {
	case o.ready <- struct{}{}:
	default:
	}
}

func (o *outbox) sendAll(l *link, sessionDone <-chan struct{}) {
	defer l.close()
	var frames []frame
	for {
		select {
		case <-o.ready:
		case <-sessionDone:
			return
		}
		o.mu.Lock()
		frames, o.frames = o.frames, frames[:0]
		o.mu.Unlock()
		if l.send(frames...) != nil {
			return
		}
		clear(frames)
	}
}
