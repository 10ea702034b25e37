package server

import (
	"slices"
	"sync"

	"holdfast/core/reply"
	"holdfast/server/allowance"
	"holdfast/server/resp"
)

const (
	// maxUnreadBytes of pushes may wait for a client. Then it is disconnected.
	maxUnreadBytes = 32 << 20
	// pushOverheadBytes stands for the framing and the memory of even an empty push.
	pushOverheadBytes = 64
)

// A push is something that a client is sent without having asked just then. It
// is rendered only when its turn comes, so its text can be shared among clients.
type push interface {
	textBytes() int
	write(*reply.Writer)
}

// A pushQueue takes pushes from any goroutine without ever making it wait, and
// sends them from one of its own, which runs only while there are any.
//
// Once a connection has one, its replies go through sendReplies. Both sides
// write only whole replies and pushes, so neither cuts into the other.
type pushQueue struct {
	socket *socket

	mu          sync.Mutex
	waiting     []queuedPush
	unreadBytes int  // of those waiting and those being written
	sending     bool // the goroutine runs
	closed      bool

	turn     sync.Mutex // held while writing, and before mu
	protocol resp.Protocol
}

// pushQueue returns the connection's queue, which it makes at the first need.
func (c *conn) pushQueue() *pushQueue {
	if c.pushes == nil {
		c.publish()
		c.pushes = c.sharedPushQueue()
	}
	return c.pushes
}

// sharedPushQueue is pushQueue for any goroutine. Until the connection itself has
// asked for the queue the two take no turns, and rely on each write being whole.
func (c *conn) sharedPushQueue() *pushQueue {
	p := &c.profile
	if p.pushes.Load() == nil {
		p.pushes.CompareAndSwap(nil, &pushQueue{socket: c.socket, protocol: resp.Protocol(p.protocol.Load())})
	}
	return p.pushes.Load()
}

func (q *pushQueue) add(p push) {
	if overflowed := q.enqueue(p); overflowed != nil && overflowed.close() {
		overflowed.socket.stats.overflowed.Add(1)
		overflowed.socket.kill()
	}
}

// enqueue returns the queue, this or another, that now has too many unread pushes.
func (q *pushQueue) enqueue(p push) (overflowed *pushQueue) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return nil
	}
	if q.unreadBytes += p.textBytes() + pushOverheadBytes; q.unreadBytes > maxUnreadBytes {
		return q
	}
	queued, overflowed := q.socket.pushMemory.charge(q, p)
	q.waiting = append(q.waiting, queued)
	if !q.sending {
		q.sending = true
		go q.keepSending()
	}
	return overflowed
}

// close drops the pushes that wait, and any that come.
func (q *pushQueue) close() (wasOpen bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.socket.pushMemory.refund(q, q.waiting)
	wasOpen, q.closed, q.waiting = !q.closed, true, nil
	return wasOpen
}

func (q *pushQueue) keepSending() {
	for q.hasWork() {
		q.turn.Lock()
		err := q.sendWaiting()
		q.turn.Unlock()
		if err != nil {
			q.close()
			q.socket.kill()
		}
	}
}

func (q *pushQueue) hasWork() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sending = len(q.waiting) > 0
	return q.sending
}

// sendReplies sends the pushes that wait and then the replies, after which the
// client expects the given protocol. It returns how much of the replies it has sent.
func (q *pushQueue) sendReplies(replies []byte, protocol resp.Protocol, probeFirst bool) (sent int, err error) {
	q.turn.Lock()
	defer q.turn.Unlock()
	if err := q.sendWaiting(); err != nil {
		return 0, err
	}
	q.protocol = protocol
	if probeFirst {
		if sent, err = q.socket.probe(replies); err != nil {
			return sent, err
		}
	}
	n, err := q.sendInPieces(replies[sent:])
	return sent + n, err
}

// sendInPieces lets a slow reader's progress show.
func (q *pushQueue) sendInPieces(output []byte) (sent int, err error) {
	for piece := range slices.Chunk(output, maxChunkBytes) {
		n, err := q.socket.send(piece)
		if sent += n; err != nil {
			return sent, err
		}
	}
	return sent, nil
}

func (q *pushQueue) sendWaiting() error {
	q.mu.Lock()
	pushes := q.waiting
	q.waiting = nil
	q.mu.Unlock()

	var w reply.Writer
	var out []byte
	counted, sent, share := 0, 0, q.socket.account.Share()
	defer share.Set(0)
	defer func() { q.socket.pushMemory.refund(q, pushes[sent:]) }()
	for i, queued := range pushes {
		counted += queued.textBytes() + pushOverheadBytes
		p, payload := detachPayload(queued.push)
		if !share.Await(max(cap(w.Buf), p.textBytes())+max(cap(out), len(out)+p.textBytes()), q.socket.open) {
			return errKilled
		}
		w.Buf = w.Buf[:0]
		p.write(&w)
		out = resp.RenderPush(out, w.Buf, q.protocol)
		if payload == "" && len(out) < flushBytes && i < len(pushes)-1 {
			continue
		}
		if err := q.sendWithPayload(out, payload); err != nil {
			return err
		}
		q.mu.Lock()
		q.unreadBytes -= counted
		q.mu.Unlock()
		q.socket.pushMemory.refund(q, pushes[sent:i+1])
		out, counted, sent = out[:0], 0, i+1
	}
	return nil
}

// detachPayload leaves a large message with an empty payload. Its subscribers are
// all sent the one copy, so those who read need no room from those who do not.
func detachPayload(p push) (_ push, payload string) {
	if m, ok := p.(message); ok && len(m.Payload) > allowance.FreeBytes {
		payload, m.Payload = m.Payload, ""
		return m, payload
	}
	return p, ""
}

// sendWithPayload sends a detached payload, if any, in place of the empty one that out ends with.
func (q *pushQueue) sendWithPayload(out []byte, payload string) error {
	if payload == "" {
		_, err := q.socket.send(out)
		return err
	}
	for _, part := range resp.FillLastBulk(out, payload) {
		if _, err := q.sendInPieces(part); err != nil {
			return err
		}
	}
	return nil
}
