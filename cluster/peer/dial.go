package peer

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"time"
)

// ConnectTimeout is how long a dial waits for a host that is silent.
const ConnectTimeout = time.Second

// A route is where a member may be found besides its recorded address. That
// address can only be changed through the log, which a cluster whose members
// have all moved could otherwise never reach again.
type route struct {
	working   string // answered the last dial
	announced string // what the member last said of itself
}

// Dial opens a link to a member, which may be this node.
func (n *Network) Dial(ctx context.Context, to Member, channel Channel) (net.Conn, error) {
	if to.ID == n.config.Self.ID {
		return n.dialSelf(channel)
	}
	n.mu.Lock()
	known := n.routes[to.ID]
	n.mu.Unlock()
	var addrs []string
	for _, addr := range []string{known.working, to.PeerAddr, known.announced} {
		if addr != "" && !slices.Contains(addrs, addr) {
			addrs = append(addrs, addr)
		}
	}
	return n.dialFirst(ctx, addrs, to.ID, channel)
}

// dialFirst tries addresses in order. One that is silent, as a vanished host is,
// gets only a head start on the next.
func (n *Network) dialFirst(ctx context.Context, addrs []string, to ID, channel Channel) (_ net.Conn, err error) {
	const headStart = 100 * time.Millisecond
	if len(addrs) == 0 {
		return nil, errors.New("no address is known")
	}
	type attempt struct {
		conn net.Conn
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	attempts, over := make(chan attempt), make(chan struct{})
	defer close(over)
	for started, ended := 0, 0; ended < len(addrs); {
		if started < len(addrs) {
			addr := addrs[started]
			started++
			go func() {
				conn, err := n.dial(ctx, addr, to, channel)
				select {
				case attempts <- attempt{conn, err}:
				case <-over:
					if err == nil {
						_ = conn.Close()
					}
				}
			}()
		}
		select {
		case a := <-attempts:
			if ended++; a.err == nil || errors.Is(a.err, ErrRemoved) {
				return a.conn, a.err
			}
			err = cmp.Or(err, a.err)
		case <-time.After(headStart):
		}
	}
	return nil, err
}

// Knock opens a Gate link to whichever node is at addr.
func (n *Network) Knock(ctx context.Context, addr string) (net.Conn, error) {
	return n.dial(ctx, addr, "", Gate)
}

// WorkingAddr returns the address at which a member last answered, if any.
func (n *Network) WorkingAddr(id ID) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.routes[id].working
}

func (n *Network) dial(ctx context.Context, addr string, to ID, channel Channel) (net.Conn, error) {
	connecting, cancel := context.WithTimeout(ctx, ConnectTimeout)
	defer cancel()
	raw, err := n.config.Dial(connecting, "tcp", addr)
	if err != nil {
		return nil, err
	}
	n.mu.Lock()
	greeting := hello{Version: protocolVersion, Channel: channel, Call: Call{Cluster: n.cluster, From: n.config.Self, To: to}}
	n.mu.Unlock()
	greeting.HasLeader = n.config.HasLeader()

	config := n.config.Key.member
	if channel == Gate {
		config = n.config.Key.tls
	}
	conn := tls.Client(raw, config)
	var answer welcome
	err = within(ctx, raw, func() (err error) {
		if err = send(conn, greeting); err != nil {
			return err
		}
		if answer, err = receive[welcome](conn); err == nil && answer.Refusal != "" {
			return answer.Refusal
		}
		return err
	})
	if errors.Is(err, ErrRemoved) {
		n.config.ToldRemoved()
	}
	if err != nil {
		return nil, err
	}
	n.mu.Lock()
	known := n.routes[answer.From.ID]
	// A knock may come by way of an alias that suits only this node, so it
	// counts for no more than an announcement.
	if channel == Gate {
		known.announced = addr
	} else {
		known.working = addr
	}
	n.routes[answer.From.ID] = known
	n.mu.Unlock()
	return n.track(conn, raw, answer.From.ID)
}

func (n *Network) dialSelf(channel Channel) (net.Conn, error) {
	n.mu.Lock()
	handler := n.handlers[channel]
	n.mu.Unlock()
	if handler == nil {
		return nil, ErrNotReady
	}
	near, far := net.Pipe()
	go handler(far, n.config.Self.ID)
	return n.track(near, near, n.config.Self.ID)
}
