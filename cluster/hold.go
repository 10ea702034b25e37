package cluster

import (
	"sync"
	"sync/atomic"
	"time"
)

// holdLimit is how long a node that starts or joins has its clients wait. It
// covers finding the other nodes and a first election, on a busy machine.
func (c Config) holdLimit() time.Duration { return max(5*time.Second, 2*c.patience()) }

// A hold is a period in which clients' commands wait for the node to serve. It
// belongs to the node and not to a command, so a node that stays unready refuses
// at once afterwards. The zero value holds nothing.
type hold struct {
	over atomic.Pointer[chan struct{}] // nil unless commands are held

	mu    sync.Mutex
	timer *time.Timer
}

// begin holds commands until end, or for limit from now.
func (h *hold) begin(limit time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.over.Load() != nil && h.timer.Stop() {
		h.timer.Reset(limit)
		return
	}
	h.endLocked()
	over := new(make(chan struct{}))
	h.over.Store(over)
	h.timer = time.AfterFunc(limit, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.over.Load() == over {
			h.endLocked()
		}
	})
}

func (h *hold) end() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.endLocked()
}

func (h *hold) endLocked() {
	if over := h.over.Swap(nil); over != nil {
		h.timer.Stop()
		close(*over)
	}
}

// Held returns nil unless the node has just started or joined, and has yet to
// serve. The channel is closed when it serves, or has taken too long.
func (n *Node) Held() <-chan struct{} {
	if over := n.hold.over.Load(); over != nil {
		return *over
	}
	return nil
}
