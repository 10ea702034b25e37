package core

import (
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

var setAlgebraCommands = []spec{
	{Name: "sinter", Arity: -2, Keys: onlyKeys, Read: giveSet(value.Intersection),
		Syntax: "key [key ...]", Summary: "Gives the members that all of the sets have."},
	{Name: "sunion", Arity: -2, Keys: onlyKeys, Read: giveSet(value.Union),
		Syntax: "key [key ...]", Summary: "Gives the members that any of the sets has."},
	{Name: "sdiff", Arity: -2, Keys: onlyKeys, Read: giveSet(value.Difference),
		Syntax: "key [key ...]", Summary: "Gives the members of the first set that none of the others has."},
	{Name: "sintercard", Arity: -3, Keys: countedKeys, Read: sintercard,
		Syntax: "numkeys key [key ...] [LIMIT limit]", Summary: "Counts the members that all of the sets have."},
	{Name: "sinterstore", Arity: -3, Flags: grows, Keys: onlyKeys, Write: storeSet(value.Intersection, "sinterstore"),
		Syntax: "destination key [key ...]", Summary: "Stores the members that all of the sets have."},
	{Name: "sunionstore", Arity: -3, Flags: grows, Keys: onlyKeys, Write: storeSet(value.Union, "sunionstore"),
		Syntax: "destination key [key ...]", Summary: "Stores the members that any of the sets has."},
	{Name: "sdiffstore", Arity: -3, Flags: grows, Keys: onlyKeys, Write: storeSet(value.Difference, "sdiffstore"),
		Syntax: "destination key [key ...]", Summary: "Stores the members of the first set that none of the others has."},
}

type setOperation func([]*value.SetView) *value.Set

func lookupSets(v *store.View, names []string) (sets []*value.SetView, err error) {
	sets = make([]*value.SetView, len(names))
	for i, name := range names {
		if sets[i], err = v.Set(name); err != nil {
			return nil, err
		}
	}
	return sets, nil
}

func giveSet(op setOperation) readHandler {
	return func(v *store.View, args []string, out *reply.Writer) error {
		sets, err := lookupSets(v, args[1:])
		if err != nil {
			return err
		}
		return writeStrings(out, reply.Set, op(sets).All())
	}
}

func storeSet(op setOperation, event string) writeHandler {
	return func(tx *store.Tx, args []string, out *reply.Writer) error {
		sets, err := lookupSets(&tx.View, args[2:])
		if err != nil {
			return err
		}
		return storeResult(tx, args[1], op(sets), store.SetEvent, event, out)
	}
}

func sintercard(v *store.View, args []string, out *reply.Writer) error {
	keyCount, err := parseIntFrom(args[1], 1, errNumKeysNotPositive)
	if err != nil {
		return err
	}
	if args = args[2:]; keyCount > len(args) {
		return errTooManyKeys
	}
	limit := 0
	for options := args[keyCount:]; len(options) > 0; options = options[2:] {
		if len(options) < 2 || !is(options[0], "limit") {
			return errSyntax
		}
		if limit, err = parseIntFrom(options[1], 0, errLimitNegative); err != nil {
			return err
		}
	}
	sets, err := lookupSets(v, args[:keyCount])
	if err != nil {
		return err
	}
	out.Int(countUpTo(value.Common(sets), limit))
	return nil
}
