package server

import (
	"holdfast/core/acl"
	"holdfast/core/reply"
	"holdfast/server/resp"
)

// invalidationChannel is where a subscriber that speaks RESP2 seems to get its invalidations.
const invalidationChannel = "__redis__:invalidate"

// Invalidate implements api.Cache. BCAST tells no user the name of a key that it may not read.
func (t *tracking) Invalidate(key string) {
	if !t.mode.Load().broadcast || t.conn.mayRead(key) {
		t.send(invalidation{key: key})
	}
}

func (c *conn) mayRead(key string) bool {
	u, err := c.server.caller(c.server.users.Known(), c.user())
	return err == nil && u.MayAccess(key, acl.Read)
}

// followUser ends a BCAST cache that may hold keys of which it would no longer be told.
// Any goroutine may call it, and t may be nil.
func (t *tracking) followUser() {
	if t == nil || !t.mode.Load().broadcast {
		return
	}
	u, err := t.conn.server.caller(t.conn.server.users.Known(), t.conn.user())
	if before := t.reader.Swap(u); err != nil || before != nil && !u.KeepsKeysOf(before) {
		t.Lost()
	}
}

// InvalidateAll implements api.Cache.
func (t *tracking) InvalidateAll() { t.send(invalidation{all: true}) }

// Lost implements api.Cache. A client drops its cache with the connection that
// keeps it true. Commands that have been read still get their replies, or the
// client might send a write again.
func (t *tracking) Lost() {
	t.InvalidateAll()
	t.conn.socket.stopReading()
	if to := t.listener(); to != nil {
		to.socket.stopReading()
	}
}

// listener returns the connection that gets the invalidations, or nil if it has gone.
func (t *tracking) listener() *conn {
	if id := t.redirect(); id != 0 {
		return t.conn.server.connection(id)
	}
	return t.conn
}

// send drops what a client could not tell from a reply, as Redis does.
func (t *tracking) send(news invalidation) {
	switch to := t.listener(); {
	case to == nil:
		if t.redirectBroken.Store(true); t.conn.speaksRESP3() {
			t.conn.sharedPushQueue().add(brokenRedirect(t.redirect()))
		}
	case to.speaksRESP3():
		to.sharedPushQueue().add(news)
	case t.redirect() != 0 && isSubscriber(to) && to.sentinel == nil:
		news.asMessage = true
		to.sharedPushQueue().add(news)
	}
}

func (c *conn) speaksRESP3() bool { return resp.Protocol(c.profile.protocol.Load()) == resp.RESP3 }

type invalidation struct {
	key            string
	all, asMessage bool
}

func (i invalidation) textBytes() int { return len(i.key) }

func (i invalidation) write(w *reply.Writer) {
	if i.asMessage {
		w.Array(3)
		w.BulkString("message")
		w.BulkString(invalidationChannel)
	} else {
		w.Array(2)
		w.BulkString("invalidate")
	}
	if i.all {
		w.Null()
	} else {
		w.Array(1)
		w.BulkString(i.key)
	}
}

// A brokenRedirect says that the connection of that id has gone.
type brokenRedirect int64

func (brokenRedirect) textBytes() int { return 0 }

func (id brokenRedirect) write(w *reply.Writer) {
	w.Array(2)
	w.BulkString("tracking-redir-broken")
	w.Int(int64(id))
}
