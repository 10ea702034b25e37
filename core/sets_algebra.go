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
	{Name: "sinterstore", Arity: -3, Flags: grows, Keys: onlyKeys, Write: storeSet(value.Intersection),
		Syntax: "destination key [key ...]", Summary: "Stores the members that all of the sets have."},
	{Name: "sunionstore", Arity: -3, Flags: grows, Keys: onlyKeys, Write: storeSet(value.Union),
		Syntax: "destination key [key ...]", Summary: "Stores the members that any of the sets has."},
	{Name: "sdiffstore", Arity: -3, Flags: grows, Keys: onlyKeys, Write: storeSet(value.Difference),
		Syntax: "destination key [key ...]", Summary: "Stores the members of the first set that none of the others has."},
}

type setOperation func([]*value.SetView) *value.Set

func (op setOperation) on(v *store.View, names []string) (result *value.Set, err error) {
	sets := make([]*value.SetView, len(names))
	for i, name := range names {
		if sets[i], err = v.Set(name); err != nil {
			return nil, err
		}
	}
	return op(sets), nil
}

func giveSet(op setOperation) readHandler {
	return func(v *store.View, args []string, out *reply.Writer) error {
		result, err := op.on(v, args[1:])
		if err != nil {
			return err
		}
		return writeStrings(out, reply.Set, result.All())
	}
}

func storeSet(op setOperation) writeHandler {
	return func(tx *store.Tx, args []string, out *reply.Writer) error {
		result, err := op.on(&tx.View, args[2:])
		if err != nil {
			return err
		}
		if err := tx.Put(args[1], result); err != nil {
			return err
		}
		out.Int(int64(result.Len()))
		return nil
	}
}
