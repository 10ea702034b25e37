package raftfix

import (
	"errors"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

// network joins streams with in-memory pipes.
type network struct {
	mu      sync.Mutex
	streams map[string]*stream
	cut     map[string]bool
	links   []*link
}

// A link is one connection. Once a cut has hit it, it swallows all that is written.
type link struct {
	from, to  string
	near, far net.Conn
	dead      bool // under network.mu
}

func (n *network) listen(name string) *stream {
	n.mu.Lock()
	defer n.mu.Unlock()
	s := &stream{network: n, name: name, accepted: make(chan net.Conn), closed: make(chan struct{})}
	n.streams[name] = s
	return s
}

// isolate drops a node's packets, as a broken cable would, or stops doing so.
func (n *network) isolate(name string, cut bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.cut[name] = cut
	for _, l := range n.links {
		l.dead = l.dead || n.cut[l.from] || n.cut[l.to]
	}
}

// reset closes a node's connections, as the end of its process would.
func (n *network) reset(name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, l := range n.links {
		if l.from == name || l.to == name {
			_, _ = l.near.Close(), l.far.Close()
		}
	}
}

type linkEnd struct {
	net.Conn
	network *network
	link    *link
}

func (e linkEnd) Write(p []byte) (int, error) {
	e.network.mu.Lock()
	dead := e.link.dead
	e.network.mu.Unlock()
	if dead {
		return len(p), nil
	}
	return e.Conn.Write(p)
}

type stream struct {
	network  *network
	name     string
	accepted chan net.Conn
	closed   chan struct{}
	closing  sync.Once
}

func (s *stream) Dial(address raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	n := s.network
	l := &link{from: s.name, to: string(address)}
	l.near, l.far = net.Pipe()
	n.mu.Lock()
	peer, cut := n.streams[l.to], n.cut[l.from] || n.cut[l.to]
	if peer != nil && !cut {
		n.links = append(n.links, l)
	}
	n.mu.Unlock()
	if cut {
		select {
		case <-time.After(timeout):
		case <-s.closed:
		}
		return nil, errors.New("no route")
	}
	if peer != nil {
		select {
		case peer.accepted <- linkEnd{l.far, n, l}:
			return linkEnd{l.near, n, l}, nil
		case <-peer.closed:
		}
	}
	return nil, errors.New("connection refused")
}

func (s *stream) Accept() (net.Conn, error) {
	select {
	case conn := <-s.accepted:
		return conn, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

func (s *stream) Close() error {
	s.closing.Do(func() { close(s.closed) })
	return nil
}

func (s *stream) Addr() net.Addr { return &net.UnixAddr{Name: s.name} }
