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

	unsentPops []unsentPop // whose replies are in out

	stranded    bool // a command has been refused for want of a leader
	shrinkArmed bool
	shrinkDue   atomic.Bool
}

// lingerLimit is how long a client may go on sending after its last reply.
const lingerLimit = 10 * time.Second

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
	return c.subscriber != nil && c.protocol == resp.RESP2 && isSubscriber(c)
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
