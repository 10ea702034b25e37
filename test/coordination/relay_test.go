package coordination

import (
	"bytes"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"holdfast/test/harness"
)

// A relay stands between clients and a node, as a network that can fail.
type relay struct {
	addr string

	t   *testing.T
	cut atomic.Bool // nothing passes, not even the end of a connection

	mu        sync.Mutex
	dropAfter []byte // the reply to the next request that contains it is lost
	nodeEnds  []net.Conn
	requests  []byte // all that passed
}

func newRelay(t *testing.T, node *harness.Node) *relay {
	t.Helper()
	listener, err := net.Listen("tcp", harness.Loopback(0))
	if err != nil {
		t.Fatal(err)
	}
	r := &relay{addr: listener.Addr().String(), t: t}
	t.Cleanup(func() {
		_ = listener.Close()
		r.hangUpOnNode()
	})
	go func() {
		for {
			clientEnd, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(clientEnd, node.Addr)
		}
	}()
	return r
}

func (r *relay) serve(clientEnd net.Conn, nodeAddr string) {
	nodeEnd, err := net.Dial("tcp", nodeAddr)
	if err != nil {
		_ = clientEnd.Close()
		return
	}
	r.mu.Lock()
	r.nodeEnds = append(r.nodeEnds, nodeEnd)
	r.mu.Unlock()

	var doomed atomic.Bool
	go r.forward(clientEnd, nodeEnd, func(request []byte) bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		doomed.Store(r.dropAfter != nil && bytes.Contains(request, r.dropAfter))
		r.requests = append(r.requests, request...)
		return true
	})
	r.forward(nodeEnd, clientEnd, func([]byte) bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		if doomed.Load() {
			r.dropAfter = nil
		}
		return !doomed.Load()
	})
}

// forward hangs up on the receiver at the first piece that does not pass.
func (r *relay) forward(from, to net.Conn, passes func([]byte) bool) {
	piece := make([]byte, 4096)
	for {
		n, err := from.Read(piece)
		switch {
		case r.cut.Load() && err != nil:
			return
		case r.cut.Load():
		case err != nil || !passes(piece[:n]):
			_ = to.Close()
			return
		default:
			_, _ = to.Write(piece[:n])
		}
	}
}

// dropReplyTo lets the next such command reach the node, and hangs up on its
// client in place of the reply.
func (r *relay) dropReplyTo(command string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dropAfter = []byte(command)
}

func (r *relay) awaitDrop() {
	r.t.Helper()
	harness.Eventually(r.t, "a reply to drop", func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.dropAfter != nil {
			return errors.New("none came")
		}
		return nil
	})
}

func (r *relay) hangUpOnNode() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.nodeEnds {
		_ = conn.Close()
	}
}

func (r *relay) carried(command string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return bytes.Contains(r.requests, []byte(command))
}
