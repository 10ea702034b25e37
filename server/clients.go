package server

import (
	"errors"
	"fmt"
	"slices"
)

// This file has the subcommands of CLIENT that reach this node's other clients.

var (
	errClientID      = errors.New("ERR Invalid client ID")
	errKillID        = errors.New("ERR client-id should be greater than 0")
	errNoSuchClient  = errors.New("ERR No such client")
	errUnblockReason = errors.New("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
)

type clientFilter func(*conn) bool

func (c *conn) clientList(args [][]byte) error {
	var listed []*conn
	switch {
	case len(args) == 2:
		listed = c.server.connections()
	case len(args) == 4 && is(args[2], "type"):
		wanted, err := ofType(args[3])
		if err != nil {
			return err
		}
		listed = c.server.connections(wanted)
	case len(args) > 3 && is(args[2], "id"):
		for _, arg := range args[3:] {
			id, err := parseInt(arg, errClientID)
			if err != nil {
				return err
			}
			if other := c.server.connection(id); other != nil {
				listed = append(listed, other)
			}
		}
	default:
		return errSyntax
	}
	c.publish()
	var text []byte
	for _, other := range listed {
		if text = other.appendProfile(text); len(text) > c.server.config.MaxRequestBytes {
			return fmt.Errorf("ERR the reply would exceed the limit of %d bytes", c.server.config.MaxRequestBytes)
		}
	}
	c.local.Verbatim(string(text))
	return nil
}

func ofType(name []byte) (clientFilter, error) {
	switch {
	case is(name, "normal"):
		return func(c *conn) bool { return !isSubscriber(c) }, nil
	case is(name, "pubsub"):
		return isSubscriber, nil
	case is(name, "master"), is(name, "replica"), is(name, "slave"):
		return func(*conn) bool { return false }, nil
	}
	return nil, fmt.Errorf("ERR Unknown client type '%s'", name)
}

func (s *Server) ofUser(name []byte) (clientFilter, error) {
	u := s.users.Known().Find(string(name))
	if u == nil {
		return nil, fmt.Errorf("ERR No such user '%s'", name)
	}
	return func(c *conn) bool { return c.userName() == u.Name() }, nil
}

func isSubscriber(c *conn) bool { return c.profile.topics().any() }

func from(addr []byte) clientFilter {
	return func(c *conn) bool { return c.remoteAddr() == string(addr) }
}

func (c *conn) clientKill(args [][]byte) error {
	if len(args) == 3 {
		if c.kill(from(args[2])) == 0 {
			return errNoSuchClient
		}
		c.local.OK()
		return nil
	}
	filters, err := c.killFilters(args[2:])
	if err != nil {
		return err
	}
	c.local.Int(int64(c.kill(filters...)))
	return nil
}

// killFilters reads pairs of a name and a value. Of two with one name, the last counts.
func (c *conn) killFilters(args [][]byte) ([]clientFilter, error) {
	var byID, byType, byAddr, byLocalAddr, byUser clientFilter
	skipMe := true
	for pair := range slices.Chunk(args, 2) {
		if len(pair) < 2 {
			return nil, errSyntax
		}
		var err error
		switch name, value := pair[0], pair[1]; {
		case is(name, "id"):
			id, _ := parseInt(value, nil)
			if byID = func(other *conn) bool { return other.id == id }; id < 1 {
				err = errKillID
			}
		case is(name, "type"):
			byType, err = ofType(value)
		case is(name, "addr"):
			byAddr = from(value)
		case is(name, "laddr"):
			byLocalAddr = func(other *conn) bool { return other.localAddr() == string(value) }
		case is(name, "user"):
			byUser, err = c.server.ofUser(value)
		case is(name, "skipme") && (is(value, "yes") || is(value, "no")):
			skipMe = is(value, "yes")
		default:
			err = errSyntax
		}
		if err != nil {
			return nil, err
		}
	}
	filters := []clientFilter{byID, byType, byAddr, byLocalAddr, byUser, func(other *conn) bool { return other != c || !skipMe }}
	return slices.DeleteFunc(filters, func(f clientFilter) bool { return f == nil }), nil
}

// kill disconnects the clients that pass all filters; the caller after its reply.
// Those that were blocked have left the line when it returns.
func (c *conn) kill(filters ...clientFilter) int {
	victims := c.server.connections(filters...)
	for _, victim := range victims {
		if victim == c {
			c.fail(errQuit)
			continue
		}
		victim.socket.kill()
		if w := victim.profile.wait.Load(); w != nil {
			<-w.over
		}
	}
	return len(victims)
}

func (c *conn) clientUnblock(args [][]byte) error {
	how := asTimedOut
	switch {
	case len(args) > 4:
		return errSubcommandSyntax(args)
	case len(args) == 3 || is(args[3], "timeout"):
	case is(args[3], "error"):
		how = withError
	default:
		return errUnblockReason
	}
	id, err := parseInt(args[2], errNotInteger)
	if err != nil {
		return err
	}
	var w *wait
	if other := c.server.connection(id); other != nil {
		w = other.profile.wait.Load()
	}
	c.local.Bool(w != nil && w.unblock(how))
	return nil
}
