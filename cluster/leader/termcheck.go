package leader

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"holdfast/cluster/control"
	"holdfast/cluster/peer"
)

// A read is safe if, at some moment after it arrived, no later leader had been
// elected: that is, if a majority of voters, asked after it arrived, are in no
// later term. Raft's VerifyLeader cannot tell that, since it counts replies to
// earlier requests, and those of learners.

// spareDelay is how long a check waits for the voters it asked, which are just
// enough, before it asks the rest.
const spareDelay = 3 * time.Millisecond

type termCheck struct {
	mu        sync.Mutex
	witnesses map[raft.ServerID]*witness
	answers   uint64 // so far, from all
}

// A witness is another voter, and the link on which it is asked for its term.
type witness struct {
	questions  chan question
	lastAnswer uint64 // under termCheck.mu; the most recent is asked first
}

type question struct {
	member  peer.Member
	verdict chan<- bool // has room
}

// confirmTerm returns once a majority has been seen in the reign's term. The
// vouching member, if any, has been seen there already.
func (r *Reign) confirmTerm(ctx context.Context, vouching raft.ServerID) error {
	for {
		if r.Raft.CurrentTerm() != r.term || ctx.Err() != nil {
			return control.ErrNotLeading
		}
		others, needed := votersToAsk(r.Raft.GetConfiguration().Configuration().Servers, raft.ServerID(r.self.ID), vouching)
		if needed <= 0 || r.ask(ctx, others, needed) {
			return nil
		}
		// Without a majority Raft will step down, and that ends the wait.
		if err := r.sleep(spareDelay); err != nil {
			return err
		}
	}
}

func votersToAsk(servers []raft.Server, self, vouching raft.ServerID) (others []raft.Server, needed int) {
	voters := 0
	for _, server := range servers {
		if server.Suffrage != raft.Voter {
			continue
		}
		voters++
		if server.ID != self && server.ID != vouching {
			others = append(others, server)
		}
	}
	return others, voters/2 + 1 - (voters - len(others))
}

func (r *Reign) ask(ctx context.Context, voters []raft.Server, needed int) bool {
	witnesses := r.rank(voters)
	verdicts := make(chan bool, len(voters))
	asked := 0
	askUpTo := func(n int) {
		for ; asked < min(n, len(voters)); asked++ {
			select {
			case witnesses[asked].questions <- question{peer.Parse(voters[asked].Address), verdicts}:
			default: // it has not answered for a while
				verdicts <- false
			}
		}
	}
	askUpTo(needed)
	spare := time.NewTimer(spareDelay)
	defer spare.Stop()
	for pending := len(voters); needed > 0 && pending >= needed; {
		select {
		case inTerm := <-verdicts:
			if pending--; inTerm {
				needed--
			} else {
				askUpTo(asked + 1)
			}
		case <-spare.C:
			askUpTo(len(voters))
		case <-ctx.Done():
			return false
		}
	}
	return needed == 0
}

// rank sorts voters by how lately they answered, and returns their witnesses.
func (r *Reign) rank(voters []raft.Server) []*witness {
	const waitingQuestions = 32
	t := &r.terms
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, voter := range voters {
		if t.witnesses[voter.ID] == nil {
			t.witnesses[voter.ID] = &witness{questions: make(chan question, waitingQuestions)}
			go r.question(t.witnesses[voter.ID])
		}
	}
	slices.SortFunc(voters, func(a, b raft.Server) int {
		return cmp.Compare(t.witnesses[b.ID].lastAnswer, t.witnesses[a.ID].lastAnswer)
	})
	witnesses := make([]*witness, len(voters))
	for i, voter := range voters {
		witnesses[i] = t.witnesses[voter.ID]
	}
	return witnesses
}

// question puts one witness's questions to it. One round trip answers all that
// were waiting when it began, and no others.
func (r *Reign) question(w *witness) {
	link := termLink{reign: r}
	defer link.close()
	var round []question
	for {
		select {
		case q := <-w.questions:
			round = append(round[:0], q)
		case <-r.ctx.Done():
			return
		}
		for range len(w.questions) {
			round = append(round, <-w.questions)
		}
		term, err := link.currentTerm(round[0].member)
		if err != nil {
			link.close()
		} else {
			r.terms.mu.Lock()
			r.terms.answers++
			w.lastAnswer = r.terms.answers
			r.terms.mu.Unlock()
		}
		for _, q := range round {
			q.verdict <- err == nil && term <= r.term
		}
	}
}

// A termLink sends any one byte, and gets the member's term in eight.
type termLink struct {
	reign  *Reign
	conn   net.Conn
	buffer [8]byte
}

func (l *termLink) currentTerm(m peer.Member) (term uint64, err error) {
	if l.conn == nil {
		if l.conn, err = l.reign.Network.Dial(l.reign.ctx, m, peer.Term); err != nil {
			return 0, err
		}
	}
	if err := l.conn.SetDeadline(time.Now().Add(l.reign.Silence)); err != nil {
		return 0, err
	}
	if _, err := l.conn.Write(l.buffer[:1]); err != nil {
		return 0, err
	}
	_, err = io.ReadFull(l.conn, l.buffer[:])
	return binary.LittleEndian.Uint64(l.buffer[:]), err
}

func (l *termLink) close() {
	if l.conn != nil {
		_ = l.conn.Close()
		l.conn = nil
	}
}

// ServeTerm answers a leader's questions on a Term link.
func (s *Seat) ServeTerm(conn net.Conn, _ peer.ID) {
	defer conn.Close()
	buffer := make([]byte, 8)
	for {
		if _, err := io.ReadFull(conn, buffer[:1]); err != nil {
			return
		}
		binary.LittleEndian.PutUint64(buffer, s.Raft.CurrentTerm())
		if _, err := conn.Write(buffer); err != nil {
			return
		}
	}
}
