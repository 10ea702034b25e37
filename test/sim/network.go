package sim

import (
	"context"
	"net"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// clientMachine is where all clients run. No fault touches its routes.
const clientMachine = "client"

// A route is one direction between two machines.
type route struct{ from, to string }

func (r route) back() route { return route{r.to, r.from} }

// A Link is the state of one direction between two nodes.
type Link struct {
	Hold     bool          // nothing passes until it is healed, not even the end of a connection
	Refuse   bool          // connections are reset, and new ones refused
	Firewall bool          // new connections in this direction are refused; those made from the other side work
	Delay    time.Duration // on top of the distance
}

// A network behaves as TCP does: bytes come late or never, but in order and with
// no gap. Writes never wait.
type network struct {
	random *lockedRand

	mu        sync.Mutex
	distances map[route]time.Duration
	links     map[route]Link
	off       map[string]bool // machines without power
	listeners map[string]*listener
	conns     map[*conn]struct{}
}

func newNetwork(random *lockedRand) *network {
	return &network{
		random: random, distances: map[route]time.Duration{}, links: map[route]Link{}, off: map[string]bool{},
		listeners: map[string]*listener{}, conns: map[*conn]struct{}{},
	}
}

// machineOf returns "n1" for "n1:6379", and for "n1.2:6379", where that machine has moved to.
func machineOf(addr string) string { return addr[:strings.IndexAny(addr, ".:")] }

// latency needs the lock, as held does.
func (n *network) latency(r route) time.Duration {
	const shortest = 50 * time.Microsecond
	least := shortest + n.distances[r] + n.links[r].Delay
	return n.random.between(least, least*3/2)
}

func (n *network) held(r route) bool { return n.links[r].Hold || n.off[r.from] || n.off[r.to] }

// change lets all readers see what it has done.
func (n *network) change(do func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	do()
	for c := range n.conns {
		c.broken = c.broken || n.links[c.route].Refuse || n.links[c.route.back()].Refuse
		c.wake()
	}
}

// connected reports whether two machines can talk, however slowly.
func (n *network) connected(a, b string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return !slices.ContainsFunc([]route{{a, b}, {b, a}}, func(r route) bool { return n.held(r) || n.links[r].Refuse || n.links[r].Firewall })
}

// sockets are those of one process.
type sockets struct {
	net     *network
	machine string
	closed  bool // under the network's lock
}

func (n *network) open(machine string) *sockets {
	n.change(func() { delete(n.off, machine) })
	return &sockets{net: n, machine: machine}
}

// close ends the process. If the machine has lost power, what it was sending is lost,
// and its peers hear nothing until it is back.
func (s *sockets) close(powerLost bool) {
	n := s.net
	n.change(func() {
		if s.closed {
			return
		}
		s.closed, n.off[s.machine] = true, powerLost
		for _, l := range n.listeners {
			if l.owner == s {
				l.close()
			}
		}
		for c := range n.conns {
			if c.owner == s {
				if powerLost {
					c.peer.inbox = nil
				}
				c.close()
			}
		}
	})
}

func (s *sockets) dial(ctx context.Context, _, addr string) (net.Conn, error) {
	const retransmit = time.Second // Linux's wait for an answer to the first packet
	n, out := s.net, route{s.machine, machineOf(addr)}
	for {
		n.mu.Lock()
		wait, lost := n.latency(out)+n.latency(out.back()), n.held(out) || n.held(out.back())
		n.mu.Unlock()
		if lost {
			wait = retransmit
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: address(addr), Err: ctx.Err()}
		}
		if !lost {
			return s.connect(out, addr)
		}
	}
}

func (s *sockets) connect(out route, addr string) (net.Conn, error) {
	n := s.net
	n.mu.Lock()
	defer n.mu.Unlock()
	l := n.listeners[addr]
	if s.closed || l == nil || n.links[out].Firewall || n.links[out].Refuse || n.links[out.back()].Refuse {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: address(addr), Err: syscall.ECONNREFUSED}
	}
	near, far := s.newConn(out, address(s.machine+":50000")), l.owner.newConn(out.back(), l.addr)
	near.peer, far.peer, near.dialled = far, near, true
	l.backlog = append(l.backlog, far)
	l.changed.Broadcast()
	return near, nil
}

func (s *sockets) listen(_, addr string) (net.Listener, error) {
	n := s.net
	n.mu.Lock()
	defer n.mu.Unlock()
	if s.closed || n.listeners[addr] != nil {
		return nil, &net.OpError{Op: "listen", Net: "tcp", Addr: address(addr), Err: syscall.EADDRINUSE}
	}
	l := &listener{owner: s, addr: address(addr), changed: sync.Cond{L: &n.mu}}
	n.listeners[addr] = l
	return l, nil
}

type listener struct {
	owner   *sockets
	addr    address
	changed sync.Cond // on the network's lock, which guards the rest
	backlog []*conn
	closed  bool
}

func (l *listener) Accept() (net.Conn, error) {
	l.changed.L.Lock()
	defer l.changed.L.Unlock()
	for !l.closed && len(l.backlog) == 0 {
		l.changed.Wait()
	}
	if l.closed {
		return nil, net.ErrClosed
	}
	c := l.backlog[0]
	l.backlog = l.backlog[1:]
	return c, nil
}

func (l *listener) Close() error {
	l.changed.L.Lock()
	defer l.changed.L.Unlock()
	l.close()
	return nil
}

func (l *listener) close() {
	if l.closed {
		return
	}
	l.closed = true
	delete(l.owner.net.listeners, string(l.addr))
	for _, c := range l.backlog {
		c.close()
	}
	l.changed.Broadcast()
}

func (l *listener) Addr() net.Addr { return l.addr }

type address string

func (address) Network() string  { return "tcp" }
func (a address) String() string { return string(a) }
