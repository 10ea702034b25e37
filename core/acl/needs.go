package acl

import (
	"slices"
	"strings"

	"holdfast/core/command"
)

// Access is a set of rights to a key, a lock or a sequence.
type Access uint8

// The rights. A command that tells only of a key's existence, type or size needs
// neither, but some pattern must still match.
const (
	Read  Access = 1 << iota // to learn the value, or copy it elsewhere
	Write                    // to change it

	readWrite = Read | Write
)

// A need is the access that a command takes to its first key, and to any others.
type need struct{ first, others Access }

// needs follows Redis's key specifications. A command that is not listed needs
// Read if it is read-only, and else both rights.
var needs = byName(map[need]string{
	{0, 0}: `exists hexists hlen hstrlen llen memory|usage object|encoding object|freq object|idletime object|refcount
		scard sismember strlen touch type watch xlen zcard`,
	{Read, Read}:       `eval_ro evalsha_ro xread xreadgroup`,
	{Read, Write}:      `copy sort`,
	{readWrite, Write}: `blmove brpoplpush lmove rename renamenx rpoplpush smove`,
	{Write, Read}:      `bitop sdiffstore sinterstore sunionstore zdiffstore zinterstore zrangestore zunionstore`,
	{Write, Write}: `append del expire expireat hdel hmset hset hsetnx linsert lpush lpushx lrem lset ltrim mset msetnx
		persist pexpire pexpireat psetex rpush rpushx sadd set setex setnx setrange srem unlink xack xadd xautoclaim xclaim
		xdel xgroup|create xgroup|createconsumer xgroup|delconsumer xgroup|destroy xgroup|setid xsetid xtrim zadd zrem
		zremrangebylex zremrangebyrank zremrangebyscore`,
})

func byName(lists map[need]string) map[string]need {
	all := map[string]need{}
	for n, names := range lists {
		for name := range strings.FieldsSeq(names) {
			all[name] = n
		}
	}
	return all
}

func needOf(info *command.Info, args []string) need {
	switch n, listed := needs[info.Name]; {
	case info.Name == "set" && mentions(args[3:], "get", "ifeq", "ifne"):
		return need{first: readWrite}
	case listed:
		return n
	case info.Flags.Has(command.ReadOnly), info.Name == "bitfield" && !mentions(args[2:], "set", "incrby"):
		return need{Read, Read}
	}
	return need{readWrite, readWrite}
}

func mentions(args []string, options ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return slices.ContainsFunc(options, func(option string) bool { return spells(arg, option) })
	})
}

// namesLockOrSequence reports whether the first argument is such a name. It is
// no key, but falls under the same patterns.
func namesLockOrSequence(info *command.Info) bool {
	family, verb, _ := strings.Cut(info.Name, ".")
	return (family == "lock" || family == "seq") && verb != "list"
}

// channelsOf returns the channels or patterns that a command publishes or subscribes to.
func channelsOf(info *command.Info, args []string) (names []string, arePatterns bool) {
	switch info.Name {
	case "publish", "spublish":
		return args[1:2], false
	case "subscribe", "ssubscribe":
		return args[1:], false
	case "psubscribe":
		return args[1:], true
	}
	return nil, false
}
