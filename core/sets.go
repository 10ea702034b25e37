package core

import (
	"slices"

	"holdfast/core/reply"
	"holdfast/core/store"
)

var setCommands = []spec{
	{Name: "scard", Arity: 2, Flags: fast, Keys: firstKey, Read: length((*store.View).Set),
		Syntax: "key", Summary: "Counts the members of a set."},
	{Name: "sismember", Arity: 3, Flags: fast, Keys: firstKey, Read: sismember,
		Syntax: "key member", Summary: "Says whether a set has a member."},
	{Name: "smismember", Arity: -3, Flags: fast, Keys: firstKey, Read: smismember,
		Syntax: "key member [member ...]", Summary: "Says for each member whether a set has it."},
	{Name: "smembers", Arity: 2, Keys: firstKey, Read: smembers,
		Syntax: "key", Summary: "Gives every member of a set."},
	{Name: "srandmember", Arity: -2, Keys: firstKey, Read: srandmember,
		Syntax: "key [count]", Summary: "Draws members of a set at random; with a negative count they may repeat."},
	{Name: "sadd", Arity: -3, Flags: grows | fast, Keys: firstKey, Write: sadd,
		Syntax: "key member [member ...]", Summary: "Adds members to a set, and counts the new ones."},
	{Name: "srem", Arity: -3, Flags: fast, Keys: firstKey, Write: srem,
		Syntax: "key member [member ...]", Summary: "Removes members from a set, and counts those that existed."},
	{Name: "spop", Arity: -2, Flags: fast, Keys: firstKey, Write: spop,
		Syntax: "key [count]", Summary: "Takes members out of a set at random."},
	{Name: "smove", Arity: 4, Flags: fast, Keys: twoKeys, Write: smove, Growth: incidental,
		Syntax: "source destination member", Summary: "Takes a member from one set and adds it to another."},
}

func sismember(v *store.View, args []string, out *reply.Writer) error {
	set, err := v.Set(args[1])
	if err != nil {
		return err
	}
	out.Bool(set.Has(args[2]))
	return nil
}

func smismember(v *store.View, args []string, out *reply.Writer) error {
	set, err := v.Set(args[1])
	if err != nil {
		return err
	}
	out.Array(len(args[2:]))
	for _, member := range args[2:] {
		out.Bool(set.Has(member))
	}
	return nil
}

func smembers(v *store.View, args []string, out *reply.Writer) error {
	set, err := v.Set(args[1])
	if err != nil {
		return err
	}
	return writeStrings(out, reply.Set, set.All())
}

func srandmember(v *store.View, args []string, out *reply.Writer) error {
	d, err := parseDraw(args[2:], "")
	if err != nil {
		return err
	}
	set, err := v.Set(args[1])
	if err != nil {
		return err
	}
	if d.single {
		member, found := drawOne(set, v.Chance())
		writeOptional(out, member, found)
		return nil
	}
	members, err := drawMany(set, d.count, v.Chance())
	if err != nil {
		return err
	}
	return writeStrings(out, reply.Array, slices.Values(members))
}

func sadd(tx *store.Tx, args []string, out *reply.Writer) error {
	set, err := tx.EditSet(args[1], len(args[2:]))
	if err != nil {
		return err
	}
	writeCount(out, args[2:], set.Add)
	notifyIfChanged(tx, set, store.SetEvent, "sadd", args[1])
	return nil
}

func srem(tx *store.Tx, args []string, out *reply.Writer) error {
	set, err := tx.EditSet(args[1], 0)
	if err != nil {
		return err
	}
	writeCount(out, args[2:], set.Remove)
	notifyIfChanged(tx, set, store.SetEvent, "srem", args[1])
	return nil
}

func spop(tx *store.Tx, args []string, out *reply.Writer) error {
	switch {
	case len(args) > 3:
		return errSyntax
	case len(args) == 3:
		return spopMany(tx, args, out)
	}
	set, err := tx.EditSet(args[1], 0)
	if err != nil {
		return err
	}
	member, found := drawOne(&set.SetView, tx.Chance())
	set.Remove(member)
	notifyIfChanged(tx, set, store.SetEvent, "spop", args[1])
	writeOptional(out, member, found)
	return nil
}

func spopMany(tx *store.Tx, args []string, out *reply.Writer) error {
	count, err := parseCount(args[2])
	if err != nil {
		return err
	}
	set, err := tx.EditSet(args[1], 0)
	if err != nil {
		return err
	}
	members := drawDistinct(&set.SetView, count, tx.Chance())
	if err := writeStrings(out, reply.Set, slices.Values(members)); err != nil {
		return err
	}
	for _, member := range members {
		set.Remove(member)
	}
	notifyIfChanged(tx, set, store.SetEvent, "spop", args[1])
	return nil
}

func smove(tx *store.Tx, args []string, out *reply.Writer) error {
	source, err := tx.EditSet(args[1], 0)
	if err != nil {
		return err
	}
	destination, err := tx.EditSet(args[2], 1)
	if err != nil && source.Len() > 0 {
		return err
	}
	member := args[3]
	found := source.Has(member)
	if found && source != destination {
		source.Remove(member)
		tx.Notify(store.SetEvent, "srem", args[1])
		destination.Add(member)
		notifyIfChanged(tx, destination, store.SetEvent, "sadd", args[2])
	}
	out.Bool(found)
	return nil
}
