package acl

import (
	"slices"
	"strings"

	"holdfast/core/command"
	"holdfast/core/glob"
)

// A Reason is the kind of thing that a user was denied, as ACL LOG names it.
type Reason string

// The reasons.
const (
	Command Reason = "command"
	Key     Reason = "key"
	Channel Reason = "channel"
)

// A Denial says why a user may not run a command. Its text is the reply.
type Denial struct { //nolint:errname // it is also an entry of ACL LOG, and the answer of ACL DRYRUN
	User   string
	Reason Reason
	Object string // the name of the command, key or channel
}

// Error does not name a key or a channel, which a script may have kept from its caller.
func (d *Denial) Error() string {
	if d.Reason == Command {
		return "NOPERM " + d.Explain()
	}
	return "NOPERM No permissions to access a " + string(d.Reason)
}

// Explain returns the answer of ACL DRYRUN.
func (d *Denial) Explain() string {
	verb := "access"
	if d.Reason == Command {
		verb = "run"
	}
	return "User " + d.User + " has no permissions to " + verb + " the '" + d.Object + "' " + string(d.Reason)
}

// Unrestricted reports that Check would allow everything.
func (u *User) Unrestricted() bool {
	return u.allCommands && len(u.commands) == 0 && u.allKeys && u.allChannels
}

// RuleCount returns how many rules Check may have to go through.
func (u *User) RuleCount() int { return len(u.commands) + len(u.keys) + len(u.channels) }

// Check returns a *Denial unless the user may run the command. The number of
// args must suit it. Of a wrapper, it checks only the wrapper's own.
func (u *User) Check(info *command.Info, args []string) error {
	if !u.mayRun(info, args) {
		return u.deny(Command, info.Name)
	}
	if info.Group == "pubsub" {
		names, arePatterns := channelsOf(info, args)
		for _, name := range names {
			if !u.MayUseChannel(name, arePatterns) {
				return u.deny(Channel, name)
			}
		}
		return nil
	}
	if u.allKeys {
		return nil
	}
	var denial error
	n := needOf(info, args)
	checkKey := func(position int) {
		if denial == nil && !u.MayAccess(args[position], n.first) {
			denial = u.deny(Key, args[position])
		}
		n.first = n.others
	}
	if namesLockOrSequence(info) {
		checkKey(1)
	}
	command.EachKey(info, args, checkKey)
	return denial
}

func (u *User) deny(reason Reason, object string) error {
	return &Denial{User: u.name, Reason: reason, Object: strings.Clone(object)}
}

// mayRun goes by the last rule that covers the command.
func (u *User) mayRun(info *command.Info, args []string) bool {
	if len(u.commands) > 0 {
		categories := info.Categories()
		for _, rule := range slices.Backward(u.commands) {
			if rule.category&categories != 0 || rule.covers(info.Name) || rule.namesFirstArgument(info.Name, args) {
				return rule.allow || info.Flags.Has(command.NoAuth)
			}
		}
	}
	return u.allCommands || info.Flags.Has(command.NoAuth)
}

// MayAccess reports whether one pattern gives all of the access to a key, a lock or a sequence.
func (u *User) MayAccess(name string, wanted Access) bool {
	return u.allKeys || slices.ContainsFunc(u.keys, func(k keyPattern) bool {
		return k.access&wanted == wanted && glob.Match(k.pattern, name)
	})
}

// MayReadAllKeys reports whether the user may read a key whatever its name.
func (u *User) MayReadAllKeys() bool {
	return u.allKeys || slices.ContainsFunc(u.keys, func(k keyPattern) bool { return k.access&Read != 0 && k.pattern == "*" })
}

// KeepsKeysOf reports whether the user still has every pattern by which another could read.
func (u *User) KeepsKeysOf(before *User) bool {
	if u == before || u.MayReadAllKeys() {
		return true
	}
	readable := map[string]bool{}
	for _, k := range u.keys {
		readable[k.pattern] = k.access&Read != 0
	}
	return !before.allKeys && !slices.ContainsFunc(before.keys, func(k keyPattern) bool { return k.access&Read != 0 && !readable[k.pattern] })
}

// MayUseChannel reports whether the user may publish or subscribe to a channel.
// To subscribe to a pattern, it must have that very pattern.
func (u *User) MayUseChannel(name string, isPattern bool) bool {
	return u.allChannels || slices.ContainsFunc(u.channels, func(pattern string) bool {
		return isPattern && pattern == name || !isPattern && glob.Match(pattern, name)
	})
}
