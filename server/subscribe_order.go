package server

import (
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"holdfast/core/command"
	"holdfast/core/wire"
)

// Redis runs commands in the order of their arrival, across connections. Celery
// relies on that: it sends SUBSCRIBE, does not wait for the confirmation, and looks
// on another connection whether the result is there already. Here a subscription
// takes a commit, which that look could overtake, and the message would be missed
// for good. So a client's data commands wait for its subscriptions under way.
//
// A subscription that has arrived, and has not been read yet, can still be overtaken.

// precedenceLimit bounds what one connection can cost its client's others.
const precedenceLimit = time.Second

// A precedence lasts while a connection has subscriptions to change.
type precedence struct {
	of    party
	until time.Time
	over  chan struct{}
}

type precedences struct {
	count atomic.Int64

	mu  sync.Mutex
	all []*precedence // copied on removal, so that it can be read without the lock
}

// A party is the connections that may be one client's.
type party struct {
	host string
	user wire.UserID
}

func (c *conn) party() party {
	host, _, _ := net.SplitHostPort(c.remoteAddr()) // connections without one count as one host
	return party{host, c.user()}
}

// takePrecedence precedes a change of subscriptions.
func (c *conn) takePrecedence() {
	if c.sentinel != nil || c.precedence != nil {
		return
	}
	c.precedence = &precedence{of: c.party(), until: time.Now().Add(precedenceLimit), over: make(chan struct{})}
	p := &c.server.precedences
	p.mu.Lock()
	defer p.mu.Unlock()
	p.all = append(p.all, c.precedence)
	p.count.Add(1)
}

// yieldPrecedenceUnless keeps it through a command that changes subscriptions too.
func (c *conn) yieldPrecedenceUnless(next *command.Info) {
	if c.precedence != nil && (next == nil || next.Group != "pubsub" || !next.Flags.Has(command.Local)) {
		c.yieldPrecedence()
	}
}

func (c *conn) yieldPrecedence() {
	if c.precedence == nil {
		return
	}
	p := &c.server.precedences
	p.mu.Lock()
	defer p.mu.Unlock()
	p.all = slices.DeleteFunc(slices.Clone(p.all), func(other *precedence) bool { return other == c.precedence })
	p.count.Add(-1)
	close(c.precedence.over)
	c.precedence = nil
}

// awaitPrecedences comes before a trip through the cluster.
func (c *conn) awaitPrecedences() {
	p := &c.server.precedences
	if p.count.Load() == 0 {
		return
	}
	p.mu.Lock()
	earlier := p.all
	p.mu.Unlock()
	own := c.party()
	for _, other := range earlier {
		if other.of == own && other != c.precedence {
			select {
			case <-other.over:
			case <-time.After(time.Until(other.until)):
			}
		}
	}
}
