package peer

import (
	"context"
	"net"
	"time"

	"github.com/hashicorp/raft"
)

// RaftStream opens the Raft channel, in the form that Raft's transport wants.
func (n *Network) RaftStream() raft.StreamLayer {
	ctx, cancel := context.WithCancel(context.Background())
	s := &stream{network: n, accepted: make(chan net.Conn), ctx: ctx, cancel: cancel}
	n.Handle(Raft, func(conn net.Conn, _ ID) {
		select {
		case s.accepted <- conn:
		case <-ctx.Done():
			_ = conn.Close()
		}
	})
	return s
}

type stream struct {
	network  *Network
	accepted chan net.Conn
	ctx      context.Context // ends at Close
	cancel   context.CancelFunc
}

func (s *stream) Accept() (net.Conn, error) {
	select {
	case conn := <-s.accepted:
		return conn, nil
	case <-s.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (s *stream) Dial(address raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(s.ctx, timeout)
	defer cancel()
	return s.network.Dial(ctx, Parse(address), Raft)
}

func (s *stream) Close() error {
	s.cancel()
	return nil
}

func (s *stream) Addr() net.Addr { return streamAddr(s.network.config.Self.Address()) }

type streamAddr string

func (streamAddr) Network() string  { return "holdfast" }
func (a streamAddr) String() string { return string(a) }
