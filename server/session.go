package server

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"holdfast/cluster/api"
	"holdfast/core/command"
	"holdfast/core/number"
	"holdfast/core/wire"
	"holdfast/server/resp"
)

// redisVersion is the release whose behaviour Holdfast follows. Clients choose
// their commands by it.
const redisVersion = "7.2.0"

var (
	errNotInt32 = errors.New("ERR value is out of range, value must between -2147483648 and 2147483647")
	errNoSuchDB = errors.New("ERR DB index is out of range")

	errHelloNoAuth = errors.New("NOAUTH HELLO must be called with the client already authenticated, otherwise the " +
		"HELLO <proto> AUTH <user> <pass> option can be used to authenticate the client and select the RESP protocol " +
		"version at the same time")

	errMasterDown = errors.New("MASTERDOWN this node is stopping, or cannot reach a leader; use another")

	errProtocolNotInteger = errors.New("ERR Protocol version is not an integer or out of range")
	errNoSuchProtocol     = errors.New("NOPROTO unsupported protocol version")
)

// ping fails on a node that refuses data commands, so that load balancers and
// connection pools pass it over. Inside EXEC the cluster has just answered, and a
// subscriber is disconnected instead.
func (c *conn) ping(args [][]byte) error {
	refusal := c.server.backend.Refusal()
	switch {
	case refusal == nil || c.command != pingInfo || c.onlyListens():
		return c.pong(args)
	case errors.Is(refusal, api.ErrLoading):
		return refusal
	}
	c.stranded = errors.Is(refusal, api.ErrTryAgain) // a pool that checks first would never get to a TRYAGAIN
	return errMasterDown
}

func (c *conn) pong(args [][]byte) error {
	switch {
	case len(args) > 2:
		return command.WrongArity("ping")
	case c.onlyListens():
		c.local.Array(2)
		c.local.BulkString("pong")
		c.local.Bulk(bytes.Join(args[1:], nil))
	case len(args) == 2:
		c.local.Bulk(args[1])
	default:
		c.local.Status("PONG")
	}
	return nil
}

func (c *conn) echo(args [][]byte) error {
	c.local.Bulk(args[1])
	return nil
}

func (c *conn) quit([][]byte) error {
	c.local.OK()
	c.fail(errQuit)
	return nil
}

func (c *conn) reset([][]byte) error {
	c.leaveTopics()
	c.stopTracking()
	c.stopMonitoring()
	c.tx.reset()
	c.db, c.protocol, c.replies = 0, resp.RESP2, repliesOn
	c.profile.change(func(l *labels) { l.name, l.noEvict, l.noTouch = "", false, false })
	c.logOut()
	c.local.Status("RESET")
	return nil
}

func (c *conn) selectDB(args [][]byte) error {
	db, err := parseDB(args[1])
	if err != nil {
		return err
	}
	c.db = db
	c.local.OK()
	return nil
}

func parseDB(arg []byte) (int, error) {
	db, ok := number.ParseInt(arg)
	switch {
	case !ok:
		return 0, errNotInteger
	case db < math.MinInt32 || db > math.MaxInt32:
		return 0, errNotInt32
	case db < 0 || db >= wire.Databases:
		return 0, errNoSuchDB
	}
	return int(db), nil
}

// A greeting is what HELLO asks for.
type greeting struct {
	protocol    resp.Protocol
	name        string
	credentials [][]byte // user and password, or nil
}

func (c *conn) hello(args [][]byte) error {
	g := greeting{protocol: c.protocol, name: c.profile.name}
	if err := g.parse(args[1:]); err != nil {
		return err
	}
	if g.credentials != nil {
		if err := c.logIn(g.credentials[0], g.credentials[1]); err != nil {
			return err
		}
	}
	if c.requireLogin() != nil {
		return errHelloNoAuth
	}
	c.protocol = g.protocol
	c.profile.change(func(l *labels) { l.name = g.name })

	c.local.Map(7)
	c.field("server", "redis")
	c.field("version", redisVersion)
	c.intField("proto", int64(c.protocol))
	c.intField("id", c.id)
	c.field("mode", c.mode())
	c.field("role", "master")
	c.local.BulkString("modules")
	c.local.Array(0)
	return nil
}

func (g *greeting) parse(args [][]byte) error {
	if len(args) == 0 {
		return nil
	}
	version, ok := number.ParseInt(args[0])
	if !ok {
		return errProtocolNotInteger
	}
	if g.protocol = resp.Protocol(version); g.protocol != resp.RESP2 && g.protocol != resp.RESP3 {
		return errNoSuchProtocol
	}
	for args = args[1:]; len(args) > 0; {
		switch {
		case is(args[0], "auth") && len(args) >= 3:
			g.credentials, args = args[1:3], args[3:]
		case is(args[0], "setname") && len(args) >= 2:
			if !isLabel(args[1]) {
				return errClientName
			}
			g.name, args = string(args[1]), args[2:]
		default:
			return fmt.Errorf("ERR Syntax error in HELLO option '%s'", args[0])
		}
	}
	return nil
}
