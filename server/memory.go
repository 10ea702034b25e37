package server

import (
	"cmp"
	"errors"
	"fmt"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"holdfast/cluster/api"
	"holdfast/server/allowance"
	"holdfast/server/resp"
)

const (
	// unlimitedBytes stands for the memory of a node that was told of none.
	unlimitedBytes = 1 << 50
	// The node's memory is divided by these, for its clients' large buffers and
	// for their unread pushes.
	buffersDivisor = 16
	pushesDivisor  = 16
	// bytesPerClient of the node's memory allow for one client, whose goroutine
	// and small buffers take an eighth of that.
	bytesPerClient = 256 << 10

	// shrinkPeriod is how long large buffers are kept for the next request.
	shrinkPeriod = time.Second
	// hoardingPatience is well above shrinkPeriod, so that an idle client has
	// given its buffers back by then.
	hoardingPatience = 2 * shrinkPeriod
	// evictionGrace is the time to tell an evicted client why.
	evictionGrace = 250 * time.Millisecond

	// maxUnsentBytes keeps a client that never reads from filling the kernel's
	// buffers, which count toward a container's limit.
	maxUnsentBytes = 32 << 10
)

var errHoarding = errors.New("OOM this connection was closed: it stalled while it held buffers that other clients wait for")

// requestLimit returns how large one request or transaction may be now, given
// that one has reached bytes. It is copied several times on its way into the
// data of every node, and must fit beside what is there.
func (s *Server) requestLimit(bytes int) int {
	const alwaysFitBytes, fixedBytes, copies = 1 << 20, 32 << 20, 6
	if bytes <= alwaysFitBytes {
		return s.config.MaxRequestBytes
	}
	status := s.backend.Status()
	memory := min(s.config.MemoryBytes, cmp.Or(status.SmallestVoterBytes, unlimitedBytes))
	free := memory*3/4 - fixedBytes - status.MemoryBytes
	return min(s.config.MaxRequestBytes, int(max(free/copies, memory/32)))
}

// idleBytes returns what the replies to writes may borrow: half of the data's
// room that is not in use. Pops make such room as they make their replies.
func (s *Server) idleBytes() int {
	return int(max(s.config.MemoryBytes/3-s.backend.Status().MemoryBytes, 0) / 2)
}

// openAccount makes the connection answer for its buffers.
func (c *conn) openAccount() {
	s := c.socket
	s.account = c.server.buffers.Open(c.evict)
	c.share, s.backlogShare, s.pushMemory = s.account.Share(), s.account.Share(), &c.server.pushMemory
	s.control(func(fd int) { _ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, maxUnsentBytes) })
}

// dropBuffers is for a connection that has written its last.
func (c *conn) dropBuffers() {
	c.in, c.run, c.tx, c.out, c.local.Buf = input{}, run{}, transaction{}, nil, nil
	c.parser.Release()
	c.share.Set(0)
}

// bufferBytes returns the memory that the connection's own goroutine holds.
func (c *conn) bufferBytes() int {
	r, t := &c.run, &c.tx
	return cap(c.in.buf) + c.parser.RoomBytes() + cap(c.out) + cap(c.local.Buf) +
		cap(r.commands) + cap(r.asides) + cap(r.steps)*int(unsafe.Sizeof(step{})) +
		cap(t.watches) + cap(t.data) + cap(t.local) + queuedOverheadBytes*(cap(t.queued)+cap(r.queued))
}

// receive reads once, as soon as the node has room for that.
func (c *conn) receive() (n int, err error) {
	claimed := c.parser.ClaimedBytes()
	if limit := c.server.requestLimit(claimed); claimed > limit {
		return 0, resp.ProtocolError(fmt.Sprintf("the request exceeds the limit of %d bytes that the nodes' memory has room for", limit))
	}
	contended := c.server.buffers.Contended() && c.hasLargeBuffer()
	if contended {
		c.shrink()
	}
	declared := c.parser.DeclaredBytes()
	growth := c.in.nextSize(declared) - cap(c.in.buf)
	if growth > 0 {
		c.parser.Release() // or the last arguments would keep the old buffer
	}
	if !c.share.Await(c.bufferBytes()+growth, c.socket.open) {
		return 0, errStoppedReading
	}
	room := c.in.room(declared)
	if contended && c.socket.account.KeepsOthersWaiting() {
		// With much of the next request in its buffer, a pipeline would never end its turn.
		room = room[:min(len(room), max(declared-len(c.in.unparsed()), 0)+allowance.FreeBytes/4)]
	}
	n, err = c.socket.read(room)
	c.in.received(n)
	return n, err
}

// fetch executes a request. If it only reads, and there is no room for its
// replies, they are dropped and fetched again once there is.
func (c *conn) fetch(request api.Request) (api.Result, error) {
	result, err := c.server.backend.Execute(request)
	if request.Write || len(result.Replies) <= allowance.FreeBytes {
		return result, err
	}
	needed := c.bufferBytes() + max(len(c.out)+len(result.Replies)-cap(c.out), 0)
	if c.share.Try(needed) {
		return result, err
	}
	if !c.share.Await(needed, c.socket.open) {
		return api.Result{}, api.ErrStopping
	}
	return c.server.backend.Execute(request)
}

// awaitBacklogRoom reports false if the read-ahead has a reason to end instead.
func (s *socket) awaitBacklogRoom() bool {
	if s.backlogShare.Await(s.backlogBytes, func() bool { return s.open() && !s.recalled.Load() }) {
		return true
	}
	if !s.open() {
		s.cut = errStoppedReading
	}
	return false
}

// open reports whether there is still a point in waiting for memory.
func (s *socket) open() bool { return !s.killed.Load() && !s.stopping.Load() && !s.evicted.Load() }

// evict ends a client that hoards. One that is not stuck in a write hears why.
// Any goroutine may call it.
func (c *conn) evict() bool {
	if c.profile.read().noEvict {
		return false
	}
	s := c.socket
	s.stats.evicted.Add(1)
	s.evicted.Store(true)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writing {
		s.kill()
	} else {
		s.wake()
		time.AfterFunc(evictionGrace, s.kill)
	}
	return true
}

// shrinkWhenDue gives large buffers back after a while, even if the client
// falls silent. A busy connection pays for new ones once in that while.
func (c *conn) shrinkWhenDue() {
	if c.shrinkArmed && c.shrinkDue.CompareAndSwap(true, false) {
		c.shrinkArmed = false
		c.shrink()
	}
	if !c.shrinkArmed && c.hasLargeBuffer() {
		c.shrinkArmed = true
		time.AfterFunc(shrinkPeriod, func() {
			c.shrinkDue.Store(true)
			c.socket.wake()
		})
	}
}

func (c *conn) hasLargeBuffer() bool {
	return max(cap(c.in.buf), cap(c.out), cap(c.local.Buf), c.run.roomBytes(), c.tx.spareBytes()) > smallBufferBytes
}

// shrink needs the output to be flushed. Arguments in use stay valid.
func (c *conn) shrink() {
	c.in.shrink()
	c.parser.Release()
	c.tx.shrink()
	c.out, c.local.Buf = nil, nil
	if c.run.empty() {
		c.run = run{}
	}
}
