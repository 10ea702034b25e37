package server

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"holdfast/core"
	"holdfast/core/acl"
	"holdfast/core/command"
	"holdfast/core/wire"
)

// This file has the subcommands of ACL. Those for admins find the node's
// knowledge of the users just confirmed, by permit.

const (
	defaultPasswordBits = 256
	maxPasswordBits     = 4096
)

var errPasswordBits = fmt.Errorf("ERR ACL GENPASS argument must be the number of bits for the output password, a positive number up to %d", maxPasswordBits)

func (c *conn) aclSetUser(args [][]byte) error {
	name := string(args[2])
	if err := acl.CheckName(name); err != nil {
		return err
	}
	rules, err := acl.Prepare(texts(args[3:]), core.Lookup)
	if err != nil {
		return err
	}
	if name != acl.DefaultName {
		return c.changeUsers(core.SetUser(name, rules, ""), c.user())
	}
	after := c.user()
	if after == acl.Anonymous { // whoever protects the default user stays in
		after = acl.Default
	}
	return c.changeUsers(core.SetUser(name, rules, c.server.password), after)
}

func (c *conn) aclDeleteUsers(args [][]byte) error {
	after, own := c.user(), c.userName()
	for _, name := range args[2:] {
		if string(name) == own && own != acl.DefaultName { // it gets its reply before it is closed
			after = acl.Anonymous
		}
	}
	before := c.user()
	err := c.changeUsers(core.DeleteUsers(texts(args[2:])), after)
	if c.user() != before {
		c.fail(errQuit)
	}
	return err
}

// changeUsers makes a change as the client's user. The connection is that of the
// user after, from before the change can affect it, unless the change fails.
func (c *conn) changeUsers(change wire.Command, after wire.UserID) error {
	change.User = c.user()
	c.profile.user.Store(uint32(after))
	answer, err := c.server.ask(change, true)
	if err != nil {
		c.profile.user.Store(uint32(change.User))
		return err
	}
	c.local.Buf = append(c.local.Buf, answer...)
	c.server.users.Spread()
	return nil
}

func (c *conn) aclGetUser(args [][]byte) error {
	u := c.server.findUser(c.server.users.Known(), string(args[2]))
	if u == nil {
		c.local.Null()
		return nil
	}
	c.local.Map(6)
	c.flagsField(u.Flags())
	c.local.BulkString("passwords")
	c.list(u.Passwords())
	c.field("commands", strings.Join(u.CommandRules(), " "))
	c.field("keys", strings.Join(u.KeyRules(), " "))
	c.field("channels", strings.Join(u.ChannelRules(), " "))
	c.local.BulkString("selectors")
	c.local.Array(0)
	return nil
}

func (c *conn) aclList([][]byte) error {
	var lines []string
	for _, u := range c.server.users.Known().ByName() {
		if u.ID() == acl.Default {
			u = u.Protected(c.server.password)
		}
		lines = append(lines, "user "+u.Name()+" "+strings.Join(u.Rules(), " "))
	}
	c.list(lines)
	return nil
}

func (c *conn) aclUsers([][]byte) error {
	var names []string
	for _, u := range c.server.users.Known().ByName() {
		names = append(names, u.Name())
	}
	c.list(names)
	return nil
}

func (c *conn) aclWhoAmI([][]byte) error {
	c.textOrNull(c.userName())
	return nil
}

func (c *conn) aclCategories(args [][]byte) error {
	switch {
	case len(args) > 3:
		return errSubcommandSyntax(args)
	case len(args) == 2:
		c.list(command.AllCategories.Names())
		return nil
	case command.Category(string(args[2])) == 0:
		return fmt.Errorf("ERR Unknown category '%.128s'", args[2])
	}
	return c.commandList([][]byte{nil, nil, []byte("filterby"), []byte("aclcat"), args[2]})
}

func (c *conn) aclGeneratePassword(args [][]byte) (err error) {
	bits := int64(defaultPasswordBits)
	if len(args) > 3 {
		return errSubcommandSyntax(args)
	}
	if len(args) == 3 {
		if bits, err = parseInt(args[2], errNotInteger); err != nil {
			return err
		}
	}
	if bits < 1 || bits > maxPasswordBits {
		return errPasswordBits
	}
	random := make([]byte, (bits+7)/8)
	rand.Read(random)
	c.local.BulkString(hex.EncodeToString(random)[:(bits+3)/4])
	return nil
}

func (c *conn) aclDryRun(args [][]byte) error {
	u := c.server.users.Known().Find(string(args[2]))
	if u == nil {
		return fmt.Errorf("ERR User '%s' not found", args[2])
	}
	info, err := resolve(args[3:])
	if info == nil {
		return fmt.Errorf("ERR Command '%s' not found", args[3])
	}
	if err == nil {
		err = core.Permit(u, info, args[3:])
	}
	if denial, denied := errors.AsType[*acl.Denial](err); denied {
		c.local.BulkString(denial.Explain())
		return nil
	}
	if err == nil {
		c.local.OK()
	}
	return err
}
