package server

import (
	"errors"
	"slices"

	"holdfast/cluster/api"
	"holdfast/core"
	"holdfast/core/acl"
	"holdfast/core/command"
)

// A node checks every command against the users that it knows. It refuses none
// before a leader has confirmed that knowledge, so a new right holds at once.
// That a lost right is gone at once has three grounds:
//
//   - The state machine checks data commands again.
//   - Admin commands wait for a confirmation.
//   - For the rest, a change is acknowledged only when every reachable node knows it.

var pingInfo, monitorInfo = core.Lookup([]byte("ping")), core.Lookup([]byte("monitor"))

// worksWithoutLeader reports whether a command is one by which clients connect, or an
// operator finds out what is wrong. A login that no leader has confirmed will do for these.
// SELECT and MULTI must not fail either, or what follows them would run in the wrong place.
func worksWithoutLeader(info *command.Info) bool {
	switch info.Name {
	case "ping", "echo", "select", "multi", "discard", "info", "role", "acl|whoami", "config|get", "raft|leader", "raft|nodes",
		"client|getname", "client|id", "client|info", "client|list", "client|setinfo", "client|setname",
		"command", "command|docs", "command|info":
		return true
	}
	return false
}

// permit says why the client may not run a command.
func (c *conn) permit(info *command.Info, args [][]byte) error {
	if info.Flags.Has(command.NoAuth) {
		return nil
	}
	if info.Flags.Has(command.Local) && !c.tx.open && !c.joinsRun(info) {
		c.finishRun() // it may wait, and the rights that count are those after that
	}
	allow := func(u *acl.User) error { return core.Permit(u, info, args) }
	if c.continuesBackup(info, args) && c.judge(c.server.users.Known(), allow) == nil {
		return nil
	}
	return c.check(info, allow)
}

// callQueued runs one of the server's own commands in a transaction, if that is still allowed.
func (c *conn) callQueued(info *command.Info, args [][]byte) {
	if err := c.permit(info, args); err != nil {
		c.local.Error(err.Error())
	} else {
		c.call(info, args)
	}
}

// requireLogin fails unless the client has a user, whatever its rights.
func (c *conn) requireLogin() error {
	return c.check(pingInfo, func(*acl.User) error { return nil })
}

// check finds the client's user, and has allow judge it, on behalf of a command.
func (c *conn) check(info *command.Info, allow func(*acl.User) error) error {
	s := c.server
	if c.user() == acl.Anonymous && s.password != "" {
		return acl.ErrNoAuth
	}
	if err := c.holdCommand(info); err != nil {
		return err
	}
	err := c.judge(s.users.Known(), allow)
	if err == nil && !c.inDoubt(info) {
		return nil
	}
	if !worksWithoutLeader(info) || s.backend.Status().Serving {
		if err != nil {
			c.finishRun() // what the client sent earlier takes effect earlier
		}
		switch users, failure := s.users.Confirm(); {
		case failure == nil:
			c.confirmLogin(users)
			err = c.judge(users, allow)
		case !worksWithoutLeader(info):
			c.noteNoLeader(info, failure)
			return failure
		}
	}
	if denial, denied := errors.AsType[*acl.Denial](err); denied {
		c.logDenial(denial)
	} else if errors.Is(err, acl.ErrDeleted) {
		c.fail(errKilled)
	}
	return err
}

// noteNoLeader does the bookkeeping of a command that would have failed likewise in its run.
func (c *conn) noteNoLeader(info *command.Info, failure error) {
	if info.Name == "watch" {
		c.tx.unguarded = true
	}
	if !info.Flags.Has(command.Admin) {
		c.stranded = errors.Is(failure, api.ErrTryAgain)
	}
}

func (c *conn) judge(users *acl.Table, allow func(*acl.User) error) error {
	u, err := c.server.caller(users, c.user())
	if c.parser.Stranger != (err != nil) {
		c.setTrusted(err == nil)
	}
	if err != nil {
		return err
	}
	return allow(u)
}

// inDoubt reports whether what the node knows is not enough to allow the command.
func (c *conn) inDoubt(info *command.Info) bool {
	switch {
	case c.unconfirmed != nil:
		return true
	case !info.Flags.Has(command.Local):
		return false
	case info.Flags.Has(command.Admin) && !worksWithoutLeader(info):
		return true
	}
	return !c.server.users.Confirmed() && c.server.backend.Status().Serving
}

// followUsers has each change of the users enforced on the connections.
func (s *Server) followUsers() {
	if s.users = s.backend.Users(); s.config.Password != "" {
		s.password = acl.HashOf(s.config.Password)
	}
	s.users.Watch(func() {
		for _, c := range s.connections() {
			c.enforceUser()
		}
	})
}

// enforceUser closes the connection if its user is gone, or may no longer hear
// what it is being sent. Any goroutine may call it.
func (c *conn) enforceUser() {
	c.profile.read().cache.followUser()
	u, err := c.server.caller(c.server.users.Known(), c.user())
	if err == nil && u.Unrestricted() {
		return
	}
	if in := c.profile.inbox.Load(); in != nil && c.sentinel == nil {
		for kind := range api.TopicKind(topicKinds) {
			if slices.ContainsFunc(in.names(kind), func(name string) bool { return !c.mayHear(kind, name) }) {
				in.Lost()
			}
		}
	}
	if errors.Is(err, acl.ErrDeleted) || c.profile.read().monitor && (err != nil || u.Check(monitorInfo, []string{"monitor"}) != nil) {
		c.socket.kill()
	}
}

func (c *conn) mayHear(kind api.TopicKind, name string) bool {
	u, err := c.server.caller(c.server.users.Known(), c.user())
	return err == nil && u.MayUseChannel(name, kind == api.Pattern)
}

// A guardedInbox catches the subscription that was on its way to the log while
// the right to it was taken away.
type guardedInbox struct {
	*inbox
	of *conn
}

// Changed checks last, so that either it or enforceUser sees both the subscription and the change.
func (g guardedInbox) Changed(kind api.TopicKind, name string, subscribed bool) {
	if g.inbox.Changed(kind, name, subscribed); subscribed && !g.of.mayHear(kind, name) {
		g.Lost()
	}
}
