package sentinel

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"holdfast/cluster/beat"
)

// reopenInterval is how often a closed port looks whether it may open.
const reopenInterval = 20 * time.Millisecond

// A port is a listener that refuses connections while its node is isolated.
type port struct {
	addr   net.Addr
	ctx    context.Context // ends at Close
	cancel context.CancelFunc

	mu      sync.Mutex
	changed sync.Cond
	open    net.Listener // nil while connections are refused
}

// CloseWhile takes over a Sentinel's listener. It closes that while isolated
// reports true, and then has listen open it again. Lettuce 5 sends no greeting and
// does not go on after a nil, so only a refused connection makes it try the next Sentinel.
func CloseWhile(isolated func() bool, listener net.Listener, listen func() (net.Listener, error), logger hclog.Logger) net.Listener {
	p := &port{addr: listener.Addr(), open: listener}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.changed.L = &p.mu
	go func() {
		for p.await(isolated, func() time.Duration { return beat.Until(watchInterval) }) {
			logger.Warn("Sentinel refuses connections until this node reaches the cluster", "addr", p.addr.String())
			p.replace(nil)
			warned := false
			p.await(func() bool {
				if isolated() {
					return false
				}
				reopened, err := listen()
				if err == nil {
					p.replace(reopened)
				} else if !warned {
					warned = true
					logger.Error("Sentinel cannot listen again, and will keep trying", "cause", err)
				}
				return err == nil
			}, func() time.Duration { return reopenInterval })
		}
	}()
	return p
}

// await reports false if the port is closed before done reports true.
func (p *port) await(done func() bool, pause func() time.Duration) bool {
	for {
		select {
		case <-time.After(pause()):
			if done() {
				return true
			}
		case <-p.ctx.Done():
			return false
		}
	}
}

func (p *port) replace(next net.Listener) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open != nil {
		_ = p.open.Close()
	}
	if p.open = next; next != nil && p.ctx.Err() != nil {
		_ = next.Close()
	}
	p.changed.Broadcast()
}

// Accept waits out the times in which connections are refused.
func (p *port) Accept() (net.Conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.ctx.Err() == nil {
		listener := p.open
		if listener == nil {
			p.changed.Wait()
			continue
		}
		p.mu.Unlock()
		conn, err := listener.Accept()
		p.mu.Lock()
		if err == nil || p.open == listener {
			return conn, err
		}
	}
	return nil, net.ErrClosed
}

func (p *port) Close() error {
	p.cancel()
	p.replace(nil)
	return nil
}

func (p *port) Addr() net.Addr { return p.addr }
