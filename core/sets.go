package core

import (
	"math"
	"slices"

	"holdfast/core/random"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

var setCommands = []spec{
	{Name: "scard", Arity: 2, Flags: fast, Keys: firstKey, Read: length((*store.View).Set),
		Syntax: "key", Summary: "Counts the members of a set."},
	{Name: "sismember", Arity: 3, Flags: fast, Keys: firstKey, Read: sismember,
		Syntax: "key member", Summary: "Says whether a set has a member."},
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
	{Name: "smove", Arity: 4, Flags: fast, Keys: twoKeys, Write: smove,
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

func smembers(v *store.View, args []string, out *reply.Writer) error {
	set, err := v.Set(args[1])
	if err != nil {
		return err
	}
	return writeStrings(out, reply.Set, set.All())
}

func srandmember(v *store.View, args []string, out *reply.Writer) (err error) {
	var count int64
	if len(args) > 3 {
		return errSyntax
	} else if len(args) == 3 {
		if count, err = parseIntBetween(args[2], -math.MaxInt64, math.MaxInt64); err != nil {
			return err
		}
	}
	set, err := v.Set(args[1])
	if err != nil {
		return err
	}
	if len(args) == 2 {
		member, found := drawOne(set, v.Chance())
		writeOptional(out, member, found)
		return nil
	}
	var members []string
	switch {
	case count >= 0:
		members = drawDistinct(set, int(count), v.Chance())
	case set.Len() == 0:
	case count < -maxRepeatedDraws:
		return errTooManyDraws
	default:
		members = make([]string, -count)
		for i := range members {
			members[i], _ = drawOne(set, v.Chance())
		}
	}
	return writeStrings(out, reply.Array, slices.Values(members))
}

func drawOne(set *value.SetView, chance *random.Source) (member string, found bool) {
	if set.Len() == 0 {
		return "", false
	}
	return set.At(chance.Below(set.Len())), true
}

func drawDistinct(set *value.SetView, count int, chance *random.Source) []string {
	if count >= set.Len() {
		return slices.Collect(set.All())
	}
	members := make([]string, count)
	for i, rank := range chance.Distinct(count, set.Len()) {
		members[i] = set.At(rank)
	}
	return members
}

func sadd(tx *store.Tx, args []string, out *reply.Writer) error {
	set, err := tx.EditSet(args[1], len(args[2:]))
	if err != nil {
		return err
	}
	writeCount(out, args[2:], set.Add)
	return nil
}

func srem(tx *store.Tx, args []string, out *reply.Writer) error {
	set, err := tx.EditSet(args[1], 0)
	if err != nil {
		return err
	}
	writeCount(out, args[2:], set.Remove)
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
		destination.Add(member)
	}
	out.Bool(found)
	return nil
}
