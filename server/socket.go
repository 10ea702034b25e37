package server

import (
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"holdfast/server/allowance"
	"holdfast/server/resp"
)

// A socket is a net.Conn that can go on reading while its owner is busy. That
// notices a client who leaves while it waits, and frees one who writes a whole
// pipeline before it reads, and would else be stuck in a write just as we are.
//
// It never lets a write time out, which TLS does not survive. A read is woken
// by a deadline in the past: the waker first sets a flag, and the reader clears
// the deadline before it looks at the flags, so no wake-up is lost.
//
// Only wake, stopReading, send, kill and close may be called by others than the owner.
type socket struct {
	conn     net.Conn
	stats    *stats
	stopping atomic.Bool
	killed   atomic.Bool
	evicted  atomic.Bool

	account    *allowance.Account
	pushMemory *pushMemory

	// These are the read-ahead goroutine's for as long as it runs.
	backlog      net.Buffers // read ahead, and not yet handed out
	backlogBytes int
	backlogLimit int
	backlogShare allowance.Share
	cut          error // why input is being dropped from the backlog's end on
	ended        error // why no more input will come

	recalled atomic.Bool // tells the read-ahead goroutine to return
	probed   bool

	mu         sync.Mutex
	ahead      chan struct{} // closed when that goroutine returns; nil if none was started
	writing    bool
	stallTimer *time.Timer
	stallArmed bool
}

const (
	// A write still under way when the stall timer fires counts as stalled. The
	// timer is not reset for each write: a false alarm costs less than that would.
	stallCheckPeriod = 50 * time.Millisecond

	minChunkBytes = 512
	maxChunkBytes = 256 << 10

	// A client has finished sending when it has been silent for this long.
	quietPeriod         = time.Second
	stoppingQuietPeriod = 100 * time.Millisecond
)

var errStoppedReading = errors.New("the server is stopping")

func newSocket(conn net.Conn, stats *stats) *socket {
	s := &socket{conn: conn, stats: stats, account: new(allowance.Account)}
	s.stallTimer = time.AfterFunc(stallCheckPeriod, s.checkStall)
	return s
}

// read returns the next input. It returns 0 and no error if it was woken.
func (s *socket) read(p []byte) (int, error) {
	switch {
	case s.evicted.Load():
		return 0, errHoarding
	case s.backlogBytes > 0:
		n, _ := s.backlog.Read(p)
		if s.backlogBytes -= n; s.backlogBytes == 0 {
			s.backlog = nil
		}
		s.backlogShare.Set(s.backlogBytes)
		return n, nil
	case s.cut != nil:
		return 0, s.cut
	case s.ended != nil:
		return 0, s.ended
	case s.stopping.Load():
		return 0, errStoppedReading
	}
	return s.receive(p), nil
}

// receive reads once from the network.
func (s *socket) receive(p []byte) int {
	s.account.BeginTransfer()
	n, err := s.conn.Read(p)
	s.account.EndTransfer(n * int(bit(s.cut == nil)))
	s.stats.inputBytes.Add(int64(n))
	if errors.Is(err, os.ErrDeadlineExceeded) {
		s.conn.SetReadDeadline(time.Time{})
	} else {
		s.ended = err
	}
	return n
}

// wake makes the read under way, or the next, return.
func (s *socket) wake() { s.conn.SetReadDeadline(time.Unix(1, 0)) }

// stopReading makes read fail once it has handed out what was already read.
func (s *socket) stopReading() {
	s.stopping.Store(true)
	s.wake()
}

// kill closes the connection, and does not wait for that.
func (s *socket) kill() {
	if s.killed.CompareAndSwap(false, true) {
		go s.close()
	}
}

// beginWrite makes the socket read ahead if endReadAhead does not follow soon.
func (s *socket) beginWrite() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writing = true
	if !s.stallArmed {
		s.stallArmed = true
		s.stallTimer.Reset(stallCheckPeriod)
	}
}

// send writes p. Its callers take turns.
func (s *socket) send(p []byte) (sent int, err error) {
	if len(p) == 0 {
		return 0, nil
	}
	if s.killed.Load() { // it may have lost the right to p, and is not closed yet
		return 0, net.ErrClosed
	}
	s.account.BeginTransfer()
	n, err := s.conn.Write(p)
	s.account.EndTransfer(n)
	s.stats.outputBytes.Add(int64(n))
	return n, err
}

func (s *socket) checkStall() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stallArmed = false
	if s.writing {
		s.startReadAheadLocked()
	}
}

// startReadAhead reads in the background until endReadAhead. Until then, the
// channel is closed only if the client has gone.
func (s *socket) startReadAhead() (gone <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.startReadAheadLocked()
	return s.ahead
}

func (s *socket) startReadAheadLocked() {
	if s.ahead != nil {
		return
	}
	done := make(chan struct{})
	s.ahead = done
	s.recalled.Store(false)
	go func() {
		defer close(done)
		s.readAhead()
	}()
}

func (s *socket) endReadAhead() {
	s.mu.Lock()
	done := s.ahead
	s.ahead, s.writing = nil, false
	s.mu.Unlock()
	if done != nil {
		s.recalled.Store(true)
		s.wake()
		<-done
	}
}

// readAhead fills the backlog. Past the limit it reads on and drops the input,
// so that the client gets to read its replies, and then the error.
func (s *socket) readAhead() {
	for s.ended == nil && !s.recalled.Load() {
		if s.cut == nil && s.stopping.Load() {
			s.cut = errStoppedReading
		}
		if s.cut == nil && !s.awaitBacklogRoom() {
			continue
		}
		last := s.lastChunk()
		n := s.receive((*last)[len(*last):cap(*last)])
		if s.cut == nil && n > 0 && s.backlogBytes >= s.backlogLimit {
			s.cut = resp.ProtocolError(fmt.Sprintf("the commands sent ahead of their replies exceed the limit of %d bytes", s.backlogLimit))
		}
		if s.cut == nil {
			*last = (*last)[:len(*last)+n]
			s.backlogBytes += n
		}
	}
}

// lastChunk returns the end of the backlog, with room in it.
func (s *socket) lastChunk() *[]byte {
	if n := len(s.backlog); n == 0 || len(s.backlog[n-1]) == cap(s.backlog[n-1]) {
		s.backlog = append(s.backlog, make([]byte, 0, min(max(s.backlogBytes, minChunkBytes), maxChunkBytes)))
	}
	return &s.backlog[len(s.backlog)-1]
}

// closeGently lets the client finish sending first, for at most limit. Closing
// with input unread resets the connection, which can destroy the last replies.
func (s *socket) closeGently(limit time.Duration) {
	defer s.close()
	s.backlog = nil
	s.backlogShare.Set(0)
	if half, ok := s.conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
	scrap := make([]byte, smallBufferBytes)
	start := time.Now()
	for heard := start; s.ended == nil; {
		quiet := quietPeriod
		if s.stopping.Load() {
			quiet = stoppingQuietPeriod
		}
		left := min(quiet-time.Since(heard), limit-time.Since(start))
		if left <= 0 {
			return
		}
		s.conn.SetReadDeadline(time.Now().Add(left))
		if s.receive(scrap) > 0 {
			heard = time.Now()
		}
	}
}

// close sends no TLS alert, which would wait for a client that does not read.
func (s *socket) close() { _ = beneathTLS(s.conn).Close() }
