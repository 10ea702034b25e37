package raftfix

import (
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

// pooledConnections is how many idle connections a pool keeps to each peer.
const pooledConnections = 2

var errUnreachable = errors.New("cannot connect")

// overFreshConnection repeats a call that may have failed only because its
// connection had died in the pool. Raft does not repeat a request for a vote, so
// a peer that restarted since the last election would miss the next.
func (t *transport) overFreshConnection(call func() error) error {
	deadline := time.Now().Add(t.node.config.callTimeout()) // the codec hides whether an error is a timeout
	for stale := 0; ; stale++ {
		err := call()
		if err == nil || stale == pooledConnections || errors.Is(err, errUnreachable) || !time.Now().Before(deadline) {
			return err
		}
	}
}

// A trackedStream can close the connections that it has made. Raft's transport
// closes none, not even at Close, so a call to a silent peer lasts to its deadline.
type trackedStream struct {
	raft.StreamLayer
	dialTimeout time.Duration

	mu    sync.Mutex
	conns map[*trackedConn]struct{} // nil once closed
}

func track(stream raft.StreamLayer, dialTimeout time.Duration) *trackedStream {
	return &trackedStream{StreamLayer: stream, dialTimeout: dialTimeout, conns: map[*trackedConn]struct{}{}}
}

func (s *trackedStream) Accept() (net.Conn, error) {
	conn, err := s.StreamLayer.Accept()
	if err != nil {
		return nil, err
	}
	return s.add(conn, "")
}

func (s *trackedStream) Dial(address raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	conn, err := s.StreamLayer.Dial(address, s.dialTimeout)
	if err == nil {
		conn, err = s.add(conn, address)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreachable, err)
	}
	return conn, nil
}

func (s *trackedStream) add(conn net.Conn, dialed raft.ServerAddress) (net.Conn, error) {
	tracked := &trackedConn{Conn: conn, stream: s, dialed: dialed}
	s.mu.Lock()
	open := s.conns != nil
	if open {
		s.conns[tracked] = struct{}{}
	}
	s.mu.Unlock()
	if !open {
		return nil, errors.Join(net.ErrClosed, conn.Close())
	}
	return tracked, nil
}

// hangUp closes the connections dialed to address.
func (s *trackedStream) hangUp(address raft.ServerAddress) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for conn := range s.conns {
		if conn.dialed == address {
			conn.abort()
		}
	}
}

func (s *trackedStream) Close() error {
	s.mu.Lock()
	for conn := range s.conns {
		conn.abort()
	}
	s.conns = nil
	s.mu.Unlock()
	return s.StreamLayer.Close()
}

type trackedConn struct {
	net.Conn
	stream *trackedStream
	dialed raft.ServerAddress // empty if accepted
}

// abort does not wait, since closing a TLS connection writes to the peer.
func (c *trackedConn) abort() { go c.Close() }

func (c *trackedConn) Close() error {
	c.stream.mu.Lock()
	delete(c.stream.conns, c)
	c.stream.mu.Unlock()
	return c.Conn.Close()
}

// dialOnly is a stream for a second transport: it leaves accepting and closing to the first.
type dialOnly struct {
	raft.StreamLayer
	closed <-chan struct{}
}

func (d dialOnly) Accept() (net.Conn, error) {
	<-d.closed
	return nil, net.ErrClosed
}

func (dialOnly) Close() error { return nil }
