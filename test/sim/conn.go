package sim

import (
	"bytes"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

// A conn is one end of a connection. It has one reader at a time.
type conn struct {
	owner   *sockets
	route   route // on which it sends
	addr    address
	peer    *conn
	dialled bool // by this end
	woken   chan struct{}
	timer   *time.Timer // the reader's

	// These are under the network's lock.
	inbox     []segment
	deadline  time.Time // for reads
	sentBytes int
	closed    bool
	broken    bool // reset by the network
	silent    bool // forgotten by a firewall
}

// A segment without data is the end of the stream.
type segment struct {
	data  []byte
	dueAt time.Time
}

// newConn needs the network's lock.
func (s *sockets) newConn(r route, addr address) *conn {
	c := &conn{owner: s, route: r, addr: addr, woken: make(chan struct{}, 1), timer: time.NewTimer(time.Hour)}
	s.net.conns[c] = struct{}{}
	return c
}

func (c *conn) wake() {
	select {
	case c.woken <- struct{}{}:
	default:
	}
}

func (c *conn) Read(p []byte) (int, error) {
	for {
		n, retryAt, err := c.take(p)
		if n > 0 || err != nil || len(p) == 0 {
			return n, err
		}
		if retryAt.IsZero() {
			<-c.woken
			continue
		}
		c.timer.Reset(time.Until(retryAt))
		select {
		case <-c.woken:
		case <-c.timer.C:
		}
	}
}

// take returns what has arrived, or else when to look again.
func (c *conn) take(p []byte) (n int, retryAt time.Time, err error) {
	c.owner.net.mu.Lock()
	defer c.owner.net.mu.Unlock()
	now := time.Now()
	if err := c.failure("read"); err != nil {
		return 0, now, err
	}
	if !c.deadline.IsZero() && !now.Before(c.deadline) {
		return 0, now, &net.OpError{Op: "read", Net: "tcp", Err: os.ErrDeadlineExceeded}
	}
	for len(c.inbox) > 0 && n < len(p) && !c.silent && !c.owner.net.held(c.route.back()) {
		switch next := &c.inbox[0]; {
		case next.dueAt.After(now) && (c.deadline.IsZero() || next.dueAt.Before(c.deadline)):
			return n, next.dueAt, nil
		case next.dueAt.After(now), next.data == nil && n > 0:
			return n, c.deadline, nil
		case next.data == nil:
			return 0, now, io.EOF
		default:
			copied := copy(p[n:], next.data)
			if n, next.data = n+copied, next.data[copied:]; len(next.data) == 0 {
				c.inbox = c.inbox[1:]
			}
		}
	}
	return n, c.deadline, nil
}

func (c *conn) failure(op string) error {
	switch {
	case c.closed:
		return &net.OpError{Op: op, Net: "tcp", Err: net.ErrClosed}
	case c.broken:
		return &net.OpError{Op: op, Net: "tcp", Err: syscall.ECONNRESET}
	}
	return nil
}

func (c *conn) Write(p []byte) (int, error) {
	c.owner.net.mu.Lock()
	defer c.owner.net.mu.Unlock()
	if err := c.failure("write"); err != nil || len(p) == 0 {
		return 0, err
	}
	c.sentBytes += len(p)
	c.send(bytes.Clone(p))
	return len(p), nil
}

func (c *conn) send(data []byte) {
	if to := c.peer; !to.closed {
		if to.inbox = append(to.inbox, segment{data, time.Now().Add(c.owner.net.latency(c.route))}); len(to.inbox) == 1 {
			to.wake()
		}
	}
}

func (c *conn) Close() error {
	c.owner.net.mu.Lock()
	defer c.owner.net.mu.Unlock()
	c.close()
	return nil
}

func (c *conn) close() {
	if !c.closed {
		c.closed, c.inbox = true, nil
		delete(c.owner.net.conns, c)
		c.send(nil)
		c.wake()
	}
}

func (c *conn) SetReadDeadline(t time.Time) error {
	c.owner.net.mu.Lock()
	defer c.owner.net.mu.Unlock()
	c.deadline = t
	c.wake()
	return nil
}

func (c *conn) SetDeadline(t time.Time) error  { return c.SetReadDeadline(t) }
func (*conn) SetWriteDeadline(time.Time) error { return nil }
func (c *conn) LocalAddr() net.Addr            { return c.addr }
func (c *conn) RemoteAddr() net.Addr           { return c.peer.addr }
