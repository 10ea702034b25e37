package leader

import (
	"context"
	"time"

	"github.com/hashicorp/raft"

	"holdfast/cluster/control"
	"holdfast/cluster/peer"
	"holdfast/cluster/sleeplock"
	"holdfast/fsm"
	"holdfast/fsm/batch"
)

// partsInFlight bounds how much of a large batch waits in Raft, and so how long
// the batches of other nodes wait behind it.
const partsInFlight = 4

// A Session takes one origin's batches and reads, one of each at a time. The
// leader's own clients have one too.
type Session struct {
	reign  *Reign
	origin batch.Origin
	turn   *sleeplock.Mutex
	ctx    context.Context
	cancel context.CancelFunc
	reader fsm.Reader
}

// Attach opens a session, in place of the member's last one. All that the log
// holds or brings for the origin goes to the receiver. The session ends with
// ctx, with the reign, or when one of its calls fails.
func (s *Seat) Attach(ctx context.Context, origin batch.Origin, to batch.Receiver) (*Session, error) {
	r, err := s.Reign(ctx)
	if err != nil {
		return nil, err
	}
	id := peer.ID(origin.Member)
	session := &Session{reign: r, origin: origin, turn: s.turn(id)}

	r.sessionsMu.Lock()
	defer r.sessionsMu.Unlock()
	if r.Over() {
		return nil, control.ErrNotLeading
	}
	unsubscribe, err := s.Replica.Subscribe(origin, to)
	if err != nil {
		return nil, err
	}
	if last := r.sessions[id]; last != nil {
		last.cancel()
	}
	r.sessions[id] = session
	session.ctx, session.cancel = context.WithCancel(r.ctx)
	stop := context.AfterFunc(ctx, session.cancel)
	context.AfterFunc(session.ctx, func() {
		stop()
		unsubscribe()
		r.detach(id, session)
	})
	return session, nil
}

func (r *Reign) detach(id peer.ID, session *Session) {
	r.sessionsMu.Lock()
	defer r.sessionsMu.Unlock()
	if r.sessions[id] == session {
		delete(r.sessions, id)
		r.detachedAt[id] = time.Now()
		r.Peers.Suspect(id)
		select {
		case r.detached <- struct{}{}:
		default:
		}
	}
}

// Done is closed when the session ends.
func (s *Session) Done() <-chan struct{} { return s.ctx.Done() }

// HeardAt returns now: a node is always in touch with itself.
func (s *Session) HeardAt() time.Time { return time.Now() }

// Propose puts a batch into the log, without waiting for it to apply. Raft
// writes the batches that wait at that moment with one sync.
func (s *Session) Propose(number uint64, payload []byte) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	if len(payload) > partsInFlight*fsm.MaxPartBytes {
		s.reign.largeTurn.Lock()
		defer s.reign.largeTurn.Unlock()
	}
	var window [partsInFlight]raft.ApplyFuture
	for part := range fsm.Parts(s.origin, number, payload) {
		slot := &window[part.Offset/fsm.MaxPartBytes%partsInFlight]
		if s.ctx.Err() != nil || *slot != nil && s.reign.await(*slot) != nil {
			s.cancel()
			return control.ErrNotLeading
		}
		*slot = s.reign.propose(fsm.Entry{Op: fsm.OpPart, Part: part})
	}
	return nil
}

// Read answers the reads of the leader's own clients.
func (s *Session) Read(runs []byte) ([]byte, error) { return s.ReadAt(0, runs) }

// ReadAt answers reads that reached their origin before it saw itself in originTerm.
func (s *Session) ReadAt(originTerm uint64, runs []byte) (results []byte, err error) {
	if results, err = s.read(originTerm, runs); err != nil {
		s.cancel()
	}
	return results, err
}

func (s *Session) read(originTerm uint64, runs []byte) (results []byte, err error) {
	r := s.reign
	committed := r.Raft.CommitIndex()
	var vouching raft.ServerID
	if originTerm == r.term {
		vouching = raft.ServerID(s.origin.Member)
	}
	if err := r.confirmTerm(s.ctx, vouching); err != nil {
		return nil, err
	}
	if err := r.Replica.AwaitApplied(s.ctx, committed); err != nil {
		return nil, err
	}
	results, ok, err := s.readAsOf(r.Clock.Now(), runs)
	if ok || err != nil {
		return results, err
	}
	if err := r.tick(); err != nil {
		return nil, err
	}
	results, _, err = s.readAsOf(0, runs) // as of that tick, which no deadline can disturb
	return results, err
}

func (s *Session) readAsOf(elapsedUs int64, runs []byte) (results []byte, ok bool, err error) {
	err = s.reign.Replica.View(func(m *fsm.Machine) (err error) {
		results, ok, err = s.reader.Read(m, runs, elapsedUs, s.reign.Random())
		return err
	})
	return results, ok, err
}
