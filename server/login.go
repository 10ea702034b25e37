package server

import (
	"cmp"
	"errors"
	"time"

	"holdfast/core"
	"holdfast/core/acl"
	"holdfast/core/wire"
)

// The node's password, Config.Password, is the default user's for as long as the
// cluster has that user as nopass. So no rule can open a node that has one.

var errNoPassword = errors.New("ERR AUTH <password> called without any password configured for the default user. " +
	"Are you sure your configuration is correct?")

// credentials are what a client logs in with.
type credentials struct {
	name     string
	password acl.Hash
}

func (c *conn) user() wire.UserID { return wire.UserID(c.profile.user.Load()) }

// asUser gives an internal command the rights of the client for whom it is sent.
func (c *conn) asUser(cmd wire.Command) wire.Command {
	cmd.User = c.user()
	return cmd
}

// userName is empty for a user that has just been deleted. Any goroutine may call it.
func (c *conn) userName() string {
	if c.user() == acl.Anonymous {
		return acl.DefaultName
	}
	u, err := c.server.users.Known().Caller(c.user())
	if err != nil {
		return ""
	}
	return u.Name()
}

// logOut leaves the client with the trust that a new one has.
func (c *conn) logOut() {
	c.profile.user.Store(uint32(acl.Anonymous))
	c.unconfirmed = nil
	_, err := c.server.caller(c.server.users.Known(), acl.Anonymous)
	c.setTrusted(err == nil)
}

// strangerBacklogBytes bounds reading ahead for a client that has not logged in.
const strangerBacklogBytes = 64 << 10

// setTrusted gives the client the full limits, or those of a stranger.
func (c *conn) setTrusted(trusted bool) {
	if trusted {
		c.parser.Stranger, c.socket.backlogLimit = false, min(c.server.config.MaxRequestBytes, int(c.server.config.MemoryBytes/buffersDivisor))
	} else {
		c.parser.Stranger, c.socket.backlogLimit = true, strangerBacklogBytes
	}
}

// caller returns the user whose rights a connection with that id has on this node.
func (s *Server) caller(users *acl.Table, id wire.UserID) (*acl.User, error) {
	if id == acl.Anonymous && s.password != "" {
		return nil, acl.ErrNoAuth
	}
	return users.Caller(id)
}

// findUser returns a user as this node takes it, or nil.
func (s *Server) findUser(users *acl.Table, name string) *acl.User {
	if name == acl.DefaultName {
		return users.Default().Protected(s.password)
	}
	return users.Find(name)
}

// authenticate returns the user that the credentials fit, and whether a leader has
// confirmed that. Without one it goes by what the node knows, and cannot call any
// password wrong. It waits for a leader only if that knowledge refuses them.
func (c *conn) authenticate(given credentials) (_ *acl.User, confirmed bool, _ error) {
	s := c.server
	presumed, refusal := s.verify(s.users.Known(), given)
	if refusal == nil && !s.backend.Status().Serving {
		return presumed, false, nil
	}
	if err := c.hold(); err != nil {
		return nil, false, err
	}
	switch users, err := s.users.Confirm(); {
	case err == nil:
		s.warnOfUnusedPassword(users)
		u, err := s.verify(users, given)
		return u, true, err
	case refusal == nil:
		return presumed, false, nil
	default:
		return nil, false, err
	}
}

func (s *Server) verify(users *acl.Table, given credentials) (*acl.User, error) {
	if u := s.findUser(users, given.name); u != nil && u.Accepts(given.password) {
		return u, nil
	}
	return nil, acl.ErrWrongPassword
}

// Authorize checks a login for the node's other listeners and, if there are args,
// that the user may run that command. An empty user is the default one; with an
// empty password too, it is a client that has given no login. A node without a
// leader answers at once, by what it knows.
//
// The error is acl.ErrNoAuth, acl.ErrWrongPassword or an *acl.Denial.
func (s *Server) Authorize(user, password string, args ...string) (*acl.User, error) {
	users := s.users.Known()
	if s.backend.Status().Serving {
		confirmed, _ := s.users.Confirm()
		users = cmp.Or(confirmed, users)
	}
	u, err := s.caller(users, acl.Anonymous)
	if user != "" || password != "" {
		u, err = s.verify(users, credentials{cmp.Or(user, acl.DefaultName), acl.HashOf(password)})
	}
	if err != nil || len(args) == 0 {
		return u, err
	}
	words := make([][]byte, len(args))
	for i, arg := range args {
		words[i] = []byte(arg)
	}
	info, err := resolve(words)
	if err != nil {
		return nil, err
	}
	return u, u.Check(info, args)
}

func (c *conn) auth(args [][]byte) error {
	name := []byte(acl.DefaultName)
	if len(args) > 3 {
		return errSyntax
	}
	if len(args) == 3 {
		name = args[1]
	} else if c.server.defaultNeedsNoPassword() {
		return errNoPassword
	}
	if err := c.logIn(name, args[len(args)-1]); err != nil {
		return err
	}
	c.local.OK()
	return nil
}

func (s *Server) defaultNeedsNoPassword() bool {
	if s.password != "" || !s.users.Known().Default().NoPass() {
		return false
	}
	users, err := s.users.Confirm()
	return err == nil && users.Default().NoPass()
}

// logIn leaves the connection as it was if it fails.
func (c *conn) logIn(name, password []byte) error {
	given := credentials{string(name), acl.HashOf(string(password))}
	u, confirmed, err := c.authenticate(given)
	if errors.Is(err, acl.ErrWrongPassword) {
		c.logFailedLogin(given.name)
	}
	if err != nil {
		return err
	}
	c.profile.user.Store(uint32(u.ID()))
	if c.unconfirmed = nil; !confirmed {
		c.unconfirmed = &given
	}
	c.setTrusted(true)
	c.tracking.followUser()
	return nil
}

// confirmLogin checks again a login that was taken without a leader.
func (c *conn) confirmLogin(users *acl.Table) {
	if c.unconfirmed == nil {
		return
	}
	u, err := c.server.verify(users, *c.unconfirmed)
	if c.unconfirmed = nil; err != nil || u.ID() != c.user() {
		c.logOut()
	}
}

// warnOfUnusedPassword tells the operator, once, that the node's password opens nothing.
func (s *Server) warnOfUnusedPassword(confirmed *acl.Table) {
	if s.password != "" && !s.findUser(confirmed, acl.DefaultName).Accepts(s.password) && !s.warnedOfPassword.Swap(true) {
		s.config.Logger.Warn("the default user no longer has this node's --password: give the node the current one at its next start")
	}
}

// resetPause is the time between the attempts of ResetDefaultUser.
const resetPause = 100 * time.Millisecond

// ResetDefaultUser gives the cluster's default user every right, and this node's
// password or none. It returns when that is done, or the server stops.
func (s *Server) ResetDefaultUser() {
	login := "nopass"
	if s.password != "" {
		login = "#" + string(s.password)
	}
	reset := core.SetUser(acl.DefaultName, []string{"reset", "on", login, "allkeys", "allchannels", "allcommands"}, "")
	for s.draining.Err() == nil {
		if _, err := s.ask(reset, true); err == nil {
			s.users.Spread()
			s.config.Logger.Warn("the default user has been reset: leave out --reset-default-user at the next start")
			return
		}
		time.Sleep(resetPause)
	}
}
