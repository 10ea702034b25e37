// Package acl holds the users, their passwords' hashes and their rights, in the
// rule language of Redis's ACL SETUSER.
//
// A [User] and a [Table] never change: a change makes new ones. So a snapshot, the
// state machine and any number of connections can share them without a lock.
package acl

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"slices"
	"strings"

	"holdfast/core/command"
	"holdfast/core/wire"
)

// A Hash is all that is kept of a password: its SHA-256, in hexadecimal.
type Hash string

// HashOf returns a password's hash.
func HashOf(password string) Hash {
	sum := sha256.Sum256([]byte(password))
	return Hash(hex.EncodeToString(sum[:]))
}

// A User is a name with a way to log in, and rights.
type User struct {
	id      wire.UserID
	name    string
	version uint64 // the table's, when the user was last set

	enabled   bool
	noPass    bool // any password will do; passwords is empty
	passwords []Hash

	allCommands bool // what holds for a command that no rule covers
	commands    []commandRule
	allKeys     bool // keys is empty
	keys        []keyPattern
	allChannels bool // channels is empty
	channels    []string
}

// A commandRule allows or forbids a category, a command, a subcommand, or a
// command with a certain first argument.
type commandRule struct {
	allow    bool
	name     string             // in lower case: "@read", "get", "config|get" or "select|1"
	category command.Categories // empty unless the name is a category's
}

// covers reports whether name is the rule's, or that of a part of its command.
func (r commandRule) covers(name string) bool {
	rest, found := strings.CutPrefix(name, r.name)
	return found && (rest == "" || rest[0] == '|')
}

func (r commandRule) namesFirstArgument(name string, args []string) bool {
	parent, first, found := strings.Cut(r.name, "|")
	return found && parent == name && len(args) > 1 && spells(args[1], first)
}

type keyPattern struct {
	pattern string
	access  Access // not empty
}

// ID returns the number by which commands name the user.
func (u *User) ID() wire.UserID { return u.id }

// Name returns the user's name.
func (u *User) Name() string { return u.name }

// Open reports whether the user can log in with any password.
func (u *User) Open() bool { return u.enabled && u.noPass }

// NoPass reports whether the user needs no password, be it enabled or not.
func (u *User) NoPass() bool { return u.noPass }

// Accepts reports whether the user can log in with that password.
func (u *User) Accepts(password Hash) bool {
	matches := 0
	for _, h := range u.passwords {
		matches |= subtle.ConstantTimeCompare([]byte(h), []byte(password))
	}
	return u.enabled && (u.noPass || matches == 1)
}

// Protected returns the user with that password in place of nopass. An empty hash changes nothing.
func (u *User) Protected(password Hash) *User {
	if !u.noPass || password == "" {
		return u
	}
	protected := *u
	protected.noPass, protected.passwords = false, []Hash{password}
	return &protected
}

func (u *User) clone() *User {
	c := *u
	c.passwords, c.commands = slices.Clone(u.passwords), slices.Clone(u.commands)
	c.keys, c.channels = slices.Clone(u.keys), slices.Clone(u.channels)
	return &c
}

// Flags returns on or off, and nopass if that holds.
func (u *User) Flags() []string {
	flags := []string{"off"}
	if u.enabled {
		flags[0] = "on"
	}
	if u.noPass {
		flags = append(flags, "nopass")
	}
	return flags
}

// Passwords returns the hashes.
func (u *User) Passwords() (hashes []string) {
	for _, h := range u.passwords {
		hashes = append(hashes, string(h))
	}
	return hashes
}

// CommandRules returns the rules that give the user its commands.
func (u *User) CommandRules() []string {
	sign := map[bool]string{true: "+", false: "-"}
	rules := []string{sign[u.allCommands] + "@all"}
	for _, rule := range u.commands {
		rules = append(rules, sign[rule.allow]+rule.name)
	}
	return rules
}

// KeyRules returns the rules that give the user its keys.
func (u *User) KeyRules() (rules []string) {
	if u.allKeys {
		return []string{"~*"}
	}
	prefixes := [...]string{Read: "%R~", Write: "%W~", readWrite: "~"}
	for _, k := range u.keys {
		rules = append(rules, prefixes[k.access]+k.pattern)
	}
	return rules
}

// ChannelRules returns the rules that give the user its channels.
func (u *User) ChannelRules() (rules []string) {
	if u.allChannels {
		return []string{"&*"}
	}
	for _, pattern := range u.channels {
		rules = append(rules, "&"+pattern)
	}
	return rules
}

// Rules returns the rules that make a new user into this one, as ACL LIST gives them.
func (u *User) Rules() []string {
	rules := u.Flags()
	for _, h := range u.Passwords() {
		rules = append(rules, "#"+h)
	}
	rules = append(rules, u.KeyRules()...)
	if !u.allChannels {
		rules = append(rules, "resetchannels")
	}
	return slices.Concat(rules, u.ChannelRules(), u.CommandRules())
}
