package peer

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"

	"holdfast/cluster/hook"
)

// A route is where a member may be found besides its recorded address. That
// address can only be changed through the log, which a cluster whose members
// have all moved could otherwise never reach again.
type route struct {
	working   string // answered the last dial
	announced string // what the member last said of itself
}

// Dial opens a link to a member, which may be this node.
func (n *Network) Dial(ctx context.Context, to Member, channel Channel) (net.Conn, error) {
	if to.ID == n.self.ID {
		return n.dialSelf(channel)
	}
	n.mu.Lock()
	known := n.routes[to.ID]
	n.mu.Unlock()
	addrs := []string{known.working, to.PeerAddr, known.announced}
	var first error
	for i, addr := range addrs {
		if addr == "" || slices.Contains(addrs[:i], addr) {
			continue
		}
		conn, err := n.dial(ctx, addr, to.ID, channel)
		if err == nil || errors.Is(err, ErrRemoved) {
			return conn, err
		}
		if first == nil {
			first = err
		}
	}
	return nil, first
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
	dialer := net.Dialer{Timeout: handshakeTimeout / 3}
	raw, err := hook.Dial(ctx, &dialer, addr)
	if err != nil {
		return nil, err
	}
	n.mu.Lock()
	greeting := hello{Version: protocolVersion, Channel: channel, Cluster: n.cluster, From: n.self, To: to}
	n.mu.Unlock()

	conn := tls.Client(raw, n.tls)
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
	go handler(far, n.self.ID)
	return n.track(near, near, n.self.ID)
}
