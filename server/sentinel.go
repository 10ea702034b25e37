package server

import (
	"errors"
	"net"

	"holdfast/cluster/api"
	"holdfast/core/acl"
	"holdfast/core/command"
	"holdfast/server/sentinel"
)

var errSentAway = errors.New("the client was sent to look for another node")

// ServeSentinel is Serve for a port that speaks the Sentinel protocol, and gives
// out the addresses of one side.
func (s *Server) ServeSentinel(listener net.Listener, cluster sentinel.Cluster, side api.Side) error {
	return s.accept(listener, sentinel.New(s.draining, cluster, side))
}

// handleAsSentinel is handle on a Sentinel's port. Nothing here touches the
// data, so any user may ask, and a node that is loading answers too.
func (c *conn) handleAsSentinel(args [][]byte) {
	if err := c.callAsSentinel(args); err != nil {
		c.local.Buf = c.local.Buf[:0]
		c.local.Error(err.Error())
	}
	c.sendLocal()
}

func (c *conn) callAsSentinel(args [][]byte) (err error) {
	if is(args[0], sentinel.Command.Name) {
		c.command, err = resolveWithin(&sentinel.Command, args)
	} else {
		c.command, err = resolve(args)
	}
	if err != nil {
		return err
	}
	run := c.sentinelHandler(c.command, args[0])
	switch {
	case run == nil:
		return command.Unknown(args)
	case !c.command.Flags.Has(command.NoAuth) && c.requireLogin() != nil:
		return acl.ErrNoAuth
	case c.onlyListens():
		if err := checkSubscriberMay(c.command); err != nil {
			return err
		}
	}
	return run(c, args)
}

// sentinelHandler returns nil for a command that a Sentinel does not have.
func (c *conn) sentinelHandler(info *command.Info, name []byte) handler {
	switch info.Name {
	case "hello":
		return (*conn).sentinelHello
	case "ping":
		return (*conn).sentinelPing
	case "auth", "quit", "subscribe", "unsubscribe", "psubscribe", "punsubscribe",
		"client|getname", "client|id", "client|info", "client|setinfo", "client|setname":
		return c.server.handlers[info.Name]
	case "client|tracking":
		return (*conn).trackNothing
	case "info":
		return (*conn).sentinelInfo
	case "role":
		return (*conn).sentinelRole
	}
	if is(name, sentinel.Command.Name) {
		return (*conn).askSentinel
	}
	return nil
}

func (c *conn) askSentinel(args [][]byte) error {
	if err := c.hold(); err != nil {
		return err
	}
	return c.sentinel.Answer(&c.local, c.command, args)
}

// sentinelHello hangs up if the Sentinel knows of no node that serves, since
// Lettuce tries the next one only when it fails to connect. An error would do for
// Lettuce, but redis-py would raise it and ask no other.
func (c *conn) sentinelHello(args [][]byte) error {
	if err := c.hold(); err != nil {
		return err
	}
	if !c.sentinel.KnowsMaster() {
		c.fail(errSentAway)
		return nil
	}
	return c.hello(args)
}

// sentinelPing hangs up likewise, since PING is the greeting in RESP2. It asks
// the cluster only if the node itself refuses commands.
func (c *conn) sentinelPing(args [][]byte) error {
	if refusal := c.server.backend.Refusal(); errors.Is(refusal, api.ErrLoading) || refusal != nil && !c.sentinel.KnowsMaster() {
		c.fail(errSentAway)
		return nil
	}
	return c.pong(args)
}

// trackNothing serves clients that greet every port alike. No key can be read
// here, so none has to be invalidated.
func (c *conn) trackNothing([][]byte) error {
	c.local.OK()
	return nil
}

func (c *conn) sentinelRole([][]byte) error {
	c.local.Array(2)
	c.local.BulkString("sentinel")
	c.local.Array(1)
	c.local.BulkString(sentinel.MasterName)
	return nil
}

func (c *conn) sentinelInfo(args [][]byte) error {
	c.writeInfo(args, []infoSection{
		{"Server", (*report).server},
		{"Sentinel", func(r *report) {
			r.figure("sentinel_masters", 1)
			r.figure("sentinel_tilt", 0)
			r.word("master0", c.sentinel.Summary())
		}},
	})
	return nil
}

// mode is what HELLO and INFO call the port.
func (c *conn) mode() string {
	if c.sentinel != nil {
		return "sentinel"
	}
	return "standalone"
}

func (c *conn) newSubscriber() api.Subscriber {
	if c.sentinel != nil {
		return c.sentinel.NewSubscriber(c.inbox)
	}
	return c.server.backend.NewSubscriber(guardedInbox{c.inbox, c})
}

// sendAwayIfStranded ends a connection that has been refused for want of a
// leader, if Sentinel may have sent it here: clients ask Sentinel again only
// when they connect. Every command that has arrived is answered first.
func (c *conn) sendAwayIfStranded() {
	if !c.stranded || len(c.in.unparsed()) > 0 || c.socket.backlogBytes > 0 {
		return
	}
	c.stranded = false
	if status := c.server.backend.Status(); status.Listed && !status.Serving {
		c.fail(errSentAway)
	}
}
