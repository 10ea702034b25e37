// Package peer links the nodes of a cluster.
//
// All of a node's links share one port. A link is encrypted and mutually
// authenticated with the cluster secret, and names the cluster and the very
// data folder that it means to reach, so a packet never reaches a node that
// merely has the right address.
package peer

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"
)

// handshakeTimeout bounds what a connection costs before it is authenticated.
const handshakeTimeout = 3 * time.Second

// A Handler serves an accepted link, and closes it when it is done.
type Handler func(conn net.Conn, from ID)

// A Dialer is [net.Dialer.DialContext].
type Dialer func(ctx context.Context, network, addr string) (net.Conn, error)

// Config sets up a Network.
type Config struct {
	Self     Member
	Key      *Key
	Listener net.Listener // closed with the Network
	Dial     Dialer

	// HasLeader reports whether this node is in touch with a leader.
	HasLeader func() bool
	// IsRemoved reports whether a member was removed. It is told so, and gets no link.
	IsRemoved func(ID) bool
	// ToldRemoved is called when a member says so of this node.
	ToldRemoved func()
	// Misdirected hears of each call for a member that this node is not.
	Misdirected func(Call)
	// WrongSecret hears of each call for a member from a node with another secret.
	WrongSecret func(from net.Addr)
}

// A Network is one node's end of all its links.
type Network struct {
	config Config

	mu       sync.Mutex
	cluster  string // empty until the node belongs to one
	handlers map[Channel]Handler
	routes   map[ID]route
	links    map[*link]struct{} // nil once closed
}

// New starts to serve links.
func New(config Config) *Network {
	n := &Network{config: config, handlers: map[Channel]Handler{}, routes: map[ID]route{}, links: map[*link]struct{}{}}
	go n.acceptAll()
	return n
}

// Self returns this node as it announces itself.
func (n *Network) Self() Member { return n.config.Self }

// SetCluster says which cluster the node belongs to.
func (n *Network) SetCluster(id string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.cluster = id
}

// Handle opens a channel. Until then its links are refused with ErrNotReady.
func (n *Network) Handle(channel Channel, handler Handler) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.handlers[channel] = handler
}

// Drop closes the links to and from a member, which frees whoever waits on one
// that has gone silent.
func (n *Network) Drop(id ID) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for l := range n.links {
		if l.peer == id {
			_ = l.raw.Close()
			delete(n.links, l)
		}
	}
}

// Close stops accepting, and closes every link.
func (n *Network) Close() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	for l := range n.links {
		_ = l.raw.Close()
	}
	n.links = nil
	return n.config.Listener.Close()
}

func (n *Network) acceptAll() {
	for {
		conn, err := n.config.Listener.Accept()
		switch {
		case err == nil:
			go n.accept(conn)
		case errors.Is(err, net.ErrClosed):
			return
		default: // out of file descriptors, for now
			time.Sleep(50 * time.Millisecond)
		}
	}
}

func (n *Network) accept(raw net.Conn) {
	conn := tls.Server(raw, n.config.Key.tls)
	var handler Handler
	var from ID
	err := within(context.Background(), raw, func() error {
		h, err := receive[hello](conn)
		if err != nil {
			return err
		}
		var refusal RefusalError
		from = h.From.ID
		if handler, refusal = n.judge(h); h.Channel != Gate && h.To != n.config.Self.ID {
			n.config.Misdirected(h.Call)
		}
		if err := send(conn, welcome{Refusal: refusal, From: n.config.Self}); err != nil || refusal == "" {
			return err
		}
		return refusal
	})
	if isFromMember(conn, err) {
		n.config.WrongSecret(raw.RemoteAddr())
	}
	if err != nil {
		return // the dialler reports it
	}
	if l, err := n.track(conn, raw, from); err == nil {
		handler(l, from)
	}
}

func (n *Network) judge(h hello) (Handler, RefusalError) {
	removed := n.config.IsRemoved(h.From.ID)
	n.mu.Lock()
	defer n.mu.Unlock()
	member := n.cluster != "" && h.Cluster == n.cluster
	switch {
	case h.Version != protocolVersion:
		return nil, ErrOtherVersion
	case member && removed:
		return nil, ErrRemoved
	case h.Channel == Gate:
	case h.To != n.config.Self.ID:
		return nil, ErrOtherInstance
	case n.cluster == "":
		return nil, ErrNotReady
	case !member:
		return nil, ErrOtherCluster
	}
	if member {
		n.routes[h.From.ID] = route{working: n.routes[h.From.ID].working, announced: h.From.PeerAddr}
	}
	if handler := n.handlers[h.Channel]; handler != nil {
		return handler, ""
	}
	return nil, ErrNotReady
}

// within runs a handshake on conn, and closes conn if it fails or is too slow.
func within(ctx context.Context, conn net.Conn, handshake func() error) error {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err := handshake()
	if !stop() {
		return ctx.Err()
	}
	if err != nil {
		_ = conn.Close()
	}
	return err
}

// A link is a connection that its Network can close.
type link struct {
	net.Conn
	raw     net.Conn
	peer    ID
	network *Network
}

func (n *Network) track(conn, raw net.Conn, peer ID) (net.Conn, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.links == nil {
		_ = raw.Close()
		return nil, net.ErrClosed
	}
	l := &link{Conn: conn, raw: raw, peer: peer, network: n}
	n.links[l] = struct{}{}
	return l, nil
}

// Close skips TLS's farewell, which would wait on a peer that does not read.
// Every channel frames its messages, so a cut one is noticed without it.
func (l *link) Close() error {
	l.network.mu.Lock()
	delete(l.network.links, l)
	l.network.mu.Unlock()
	return l.raw.Close()
}
