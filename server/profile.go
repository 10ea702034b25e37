package server

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"holdfast/cluster/api"
	"holdfast/core/command"
)

// A profile is what other connections may know of one. Only its own writes it.
type profile struct {
	connected time.Duration // the server's uptime then

	// What any command may change is published without a lock, and only once
	// for each read or trip.
	active   atomic.Int64 // the server's uptime at the last input
	command  atomic.Pointer[command.Info]
	db       atomic.Int64
	protocol atomic.Int64
	queued   atomic.Int64 // -1 outside a transaction

	wait  atomic.Pointer[wait]  // nil unless it is blocked
	inbox atomic.Pointer[inbox] // nil unless it has subscribed
	user  atomic.Uint32         // a wire.UserID

	pushes atomic.Pointer[pushQueue] // lets another connection redirect its invalidations here

	mu sync.Mutex // which its own connection need not hold to read
	labels
}

// labels are the parts of a profile that seldom change.
type labels struct {
	name, library, libraryVersion string
	monitor, noEvict, noTouch     bool
	cache                         *tracking // nil unless it tracks keys
}

func (p *profile) change(edit func(*labels)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit(&p.labels)
}

func (p *profile) read() labels {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.labels
}

// topics counts each subscription from the moment at which its confirmation is queued.
func (p *profile) topics() topicCounts {
	if in := p.inbox.Load(); in != nil {
		return in.counts()
	}
	return topicCounts{}
}

// publish brings the profile up to date.
func (c *conn) publish() {
	queued := -1
	if c.tx.open {
		queued = len(c.tx.queued)
	}
	p := &c.profile
	p.command.Store(c.command)
	storeIfOther(&p.db, c.db)
	storeIfOther(&p.protocol, int(c.protocol))
	storeIfOther(&p.queued, queued)
}

// storeIfOther spares the store, which costs far more than the load.
func storeIfOther(figure *atomic.Int64, value int) {
	if figure.Load() != int64(value) {
		figure.Store(int64(value))
	}
}

// appendProfile appends the connection's line of CLIENT LIST. Any goroutine may call it.
func (c *conn) appendProfile(dst []byte) []byte {
	p, l, now := &c.profile, c.profile.read(), c.server.uptime()
	topics, flags := p.topics(), ""
	tracks, broken, broadcast := l.cache.flags()
	for i, set := range []bool{l.monitor, topics.any(), p.queued.Load() >= 0, p.wait.Load() != nil, tracks, broken, broadcast, l.noEvict, l.noTouch} {
		if set {
			flags += "OPxbtRBeT"[i : i+1]
		}
	}
	last := "NULL"
	if info := p.command.Load(); info != nil {
		last = info.Name
	}
	return fmt.Appendf(dst,
		"id=%d addr=%s laddr=%s name=%s age=%d idle=%d flags=%s db=%d sub=%d psub=%d ssub=%d multi=%d cmd=%s user=%s redir=%d resp=%d lib-name=%s lib-ver=%s\n",
		c.id, c.remoteAddr(), c.localAddr(), l.name, (now-p.connected)/time.Second, (now-time.Duration(p.active.Load()))/time.Second,
		cmp.Or(flags, "N"), p.db.Load(), topics[api.Channel], topics[api.Pattern], topics[api.Shard], p.queued.Load(),
		last, c.userName(), l.cache.redirect(), p.protocol.Load(), l.library, l.libraryVersion)
}

func (c *conn) remoteAddr() string { return c.socket.conn.RemoteAddr().String() }
func (c *conn) localAddr() string  { return c.socket.conn.LocalAddr().String() }
