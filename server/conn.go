package server

import (
	"cmp"
	"errors"
	"sync/atomic"
	"time"

	"holdfast/cluster/api"
	"holdfast/core"
	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/wire"
	"holdfast/server/allowance"
	"holdfast/server/resp"
	"holdfast/server/sentinel"
)

// A conn is one client's connection and session.
type conn struct {
	server   *Server
	socket   *socket
	id       int64
	sentinel *sentinel.Sentinel // nil on the port for data

	db       int
	protocol resp.Protocol
	replies  replyMode
	command  *command.Info // the one at hand, or the last; nil if that was unknown
	tx       transaction
	profile  profile

	unconfirmed *credentials // of a login that was taken without a leader

	// These are nil until they are needed.
	pushes     *pushQueue
	inbox      *inbox
	subscriber api.Subscriber
	backup     *backupStream
	tracking   *tracking
	precedence *precedence
	topicBatch *topicBatch

	share  allowance.Share // for the buffers below
	in     input
	parser resp.Parser
	run    run
	local  reply.Writer // the reply that the server itself is making
	out    []byte       // rendered, and not yet written
	err    error        // why no more commands are taken

	stranded    bool // a command has been refused for want of a leader
	shrinkArmed bool
	shrinkDue   atomic.Bool
}

const (
	// flushBytes of replies are written without waiting for the pipeline's end.
	flushBytes = 64 << 10
	// shrinkPeriod is how long large buffers are kept for the next request.
	shrinkPeriod = time.Second
	// lingerLimit is how long a client may go on sending after its last reply.
	lingerLimit = 10 * time.Second
	// strangerBacklogBytes bounds reading ahead for a client that has not logged in.
	strangerBacklogBytes = 64 << 10
)

var (
	errQuit       = errors.New("the client has quit")
	errKilled     = errors.New("the client was disconnected")
	errClientGone = errors.New("the client has gone")
)

func newConn(s *Server, sock *socket, id int64) *conn {
	c := &conn{server: s, socket: sock, id: id, protocol: resp.RESP2}
	c.parser.Limits = resp.Limits{ValueBytes: s.config.MaxValueBytes, RequestBytes: s.config.MaxRequestBytes}
	c.profile.connected = s.uptime()
	c.profile.active.Store(int64(c.profile.connected))
	c.openAccount()
	c.publish()
	c.logOut()
	return c
}

// trust lets the client use every command, up to the full limits.
func (c *conn) trust() {
	c.parser.Stranger, c.socket.backlogLimit = false, min(c.server.config.MaxRequestBytes, int(c.server.config.MemoryBytes/buffersDivisor))
}

func (c *conn) serve() {
	c.fail(c.handshake())
	for c.err == nil {
		c.serveOnce()
	}
	c.leaveTopics()
	c.yieldPrecedence()
	c.stopTracking()
	c.stopMonitoring()
	c.endBackup()
	if refusal, ok := errors.AsType[resp.ProtocolError](c.err); ok {
		if refusal == resp.ErrHTTP {
			c.server.noteHTTP(c.socket.conn.RemoteAddr())
		}
		c.renderError(refusal)
	} else if errors.Is(c.err, errHoarding) {
		c.renderError(errHoarding)
	}
	c.flush()
	c.dropBuffers()
	c.sharedPushQueue().close()
	c.socket.closeGently(lingerLimit)
}

// alive reports whether commands may still be run.
func (c *conn) alive() bool {
	if c.socket.killed.Load() {
		c.fail(errKilled)
	}
	return c.err == nil
}

// fail ends the connection once the replies so far are written.
func (c *conn) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// serveOnce reads once, and answers what that completes.
func (c *conn) serveOnce() {
	c.shrinkWhenDue()
	n, err := c.receive()
	c.fail(err)
	if n > 0 {
		c.profile.active.Store(int64(c.server.uptime()))
	}
	c.handleInput()
	if c.socket.backlogBytes == 0 {
		c.yieldPrecedence()
	}
	c.publish()
	c.flush()
	c.sendAwayIfStranded()
}

// handleInput answers every complete command.
func (c *conn) handleInput() {
	var refusal error
	for c.alive() {
		rest := c.in.unparsed()
		args, size, err := c.parser.Next(rest)
		if size == 0 {
			refusal = err
			break
		}
		c.in.start += size
		if len(args) > 0 {
			c.handle(args, rest[:size:size])
		}
	}
	c.finishTopicBatch()
	c.finishRun()
	c.fail(refusal)
}

// handle takes one command, whose arguments lie in frame.
func (c *conn) handle(args [][]byte, frame []byte) {
	if c.sentinel != nil {
		c.handleAsSentinel(args)
		return
	}
	info, err := resolve(args)
	if c.topicBatch != nil && c.topicBatch.of.info != info {
		c.finishTopicBatch()
	}
	c.command = info
	c.yieldPrecedenceUnless(info)
	switch err = c.screen(info, args, err); {
	case err != nil:
		c.reject(info, err)
		c.sendLocal()
	case c.tx.open && isQueued(info):
		c.queue(info, args)
		c.sendLocal()
	case info.Flags.Has(command.Local):
		c.runLocal(info, args)
		c.sendLocal()
	case len(frame) > maxRunBytes:
		c.runAlone(c.server.stats.tallies[info], c.tracked(info, wire.Command{DB: c.db, User: c.user(), Args: args}), frame)
	default:
		c.run.add(dataStep, c.server.stats.tallies[info], c.tracked(info, wire.Command{DB: c.db, User: c.user(), Args: args}))
	}
	c.advanceSkip()
	c.spendOpting()
	if c.run.full() {
		c.finishRun()
	}
}

// screen says why the client may not call a command, given what resolve has found.
func (c *conn) screen(info *command.Info, args [][]byte, resolveErr error) error {
	if resolveErr != nil {
		return cmp.Or(whyUnsupported(args[0]), resolveErr)
	}
	switch err := c.permit(info, args); {
	case err != nil:
		return err
	case c.onlyListens():
		return checkSubscriberMay(info)
	case c.profile.monitor && !info.Flags.Has(command.Local):
		return errMonitorData
	}
	return nil
}

// onlyListens reports whether the client is a subscriber that speaks RESP2.
func (c *conn) onlyListens() bool {
	return c.subscriber != nil && c.protocol == resp.RESP2 && c.profile.topics.any()
}

// resolve finds the command or subcommand that args call, and checks their number.
func resolve(args [][]byte) (*command.Info, error) {
	info := core.Lookup(args[0])
	if info == nil {
		return nil, command.Unknown(args)
	}
	return resolveWithin(info, args)
}

func resolveWithin(info *command.Info, args [][]byte) (*command.Info, error) {
	if len(info.Subcommands) > 0 && len(args) > 1 {
		sub := info.Subcommand(args[1])
		if sub == nil {
			return nil, info.UnknownSubcommand(args[1])
		}
		info = sub
	}
	return info, info.CheckArity(len(args))
}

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

// write sends the pushes that wait, and then the replies.
func (c *conn) write() {
	c.share.Set(c.bufferBytes())
	c.socket.beginWrite()
	if c.pushes == nil && len(c.out) <= maxChunkBytes {
		c.fail(c.socket.send(c.out))
	} else {
		c.fail(c.pushQueue().sendReplies(c.out, c.protocol))
	}
	c.socket.endReadAhead()
	c.out = c.out[:0]
	c.tracking.rememberReads()
}

// shrinkWhenDue gives large buffers back after a while, even if the client
// falls silent. A busy connection pays for new ones once in that while.
func (c *conn) shrinkWhenDue() {
	if c.shrinkArmed && c.shrinkDue.CompareAndSwap(true, false) {
		c.shrinkArmed = false
		c.shrink()
	}
	if !c.shrinkArmed && c.hasLargeBuffer() {
		c.shrinkArmed = true
		time.AfterFunc(shrinkPeriod, func() {
			c.shrinkDue.Store(true)
			c.socket.wake()
		})
	}
}

func (c *conn) hasLargeBuffer() bool {
	return max(cap(c.in.buf), cap(c.out), cap(c.local.Buf), c.run.roomBytes(), c.tx.spareBytes()) > smallBufferBytes
}

// shrink needs the output to be flushed. Arguments in use stay valid.
func (c *conn) shrink() {
	c.in.shrink()
	c.parser.Release()
	c.tx.shrink()
	c.out, c.local.Buf = nil, nil
	if c.run.empty() {
		c.run = run{}
	}
}
