package server

import (
	"holdfast/core/reply"
	"holdfast/core/wire"
	"holdfast/server/resp"
)

// flushBytes of replies are written without waiting for the pipeline's end.
const flushBytes = 64 << 10

// sendLocal puts the server's own reply in its place: behind those of the run.
func (c *conn) sendLocal() {
	if len(c.local.Buf) > 0 {
		c.finishTopicBatch()
	}
	if c.run.empty() {
		c.render(c.local.Buf)
	} else {
		c.run.addAside(c.local.Buf)
	}
	c.local.Buf = c.local.Buf[:0]
}

func (c *conn) render(replies []byte) {
	for r := wire.NewReader(replies); r.More(); {
		c.renderNext(&r)
	}
}

func (c *conn) renderError(err error) {
	var w reply.Writer
	w.Error(err.Error())
	c.render(w.Buf)
}

func (c *conn) renderNext(r *wire.Reader) {
	c.server.stats.errors.count(r.Rest())
	start := len(c.out)
	if c.out = resp.RenderNext(c.out, r, c.protocol); c.replies != repliesOn {
		c.out = c.out[:start]
	}
	if err := r.Err(); err != nil {
		// Going on would pair later replies with the wrong commands.
		c.server.config.Logger.Error("closing a connection whose reply is damaged", "client", c.id)
		c.out = c.out[:start]
		c.fail(err)
	}
	c.flushIfLarge()
}

// flushIfLarge waits for a run's end: a stalled write must not keep the results of a whole batch in memory.
func (c *conn) flushIfLarge() {
	if len(c.out) >= flushBytes && c.run.empty() {
		c.flush()
	}
}

func (c *conn) flush() {
	if len(c.out) > 0 {
		c.write()
	}
}

// write sends the pushes that wait, and then the replies, and returns how much of those.
func (c *conn) write() (sentBytes int) {
	c.share.Set(c.bufferBytes())
	c.socket.beginWrite()
	var err error
	if mayBeGone := len(c.unsentPops) > 0 && c.socket.hungUp(); c.pushes == nil && len(c.out) <= maxChunkBytes && !mayBeGone {
		sentBytes, err = c.socket.send(c.out)
	} else {
		sentBytes, err = c.pushQueue().sendReplies(c.out, c.protocol, mayBeGone)
	}
	c.fail(err)
	c.settlePops(sentBytes)
	c.socket.endReadAhead()
	c.out = c.out[:0]
	c.tracking.rememberReads()
	return sentBytes
}
