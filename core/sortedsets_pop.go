package core

import (
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

// The lowest scores are the ascending end of a sorted set.
var sortedPopper = popper[direction]{value.KindSortedSet, parseMinOrMax, popNamedMember, popNamedMembers}

var sortedPopCommands = []spec{
	{Name: "zpopmin", Arity: -2, Flags: fast, Keys: firstKey, Write: zpop(ascending),
		Syntax: "key [count]", Summary: "Takes the members with the lowest scores out of a sorted set."},
	{Name: "zpopmax", Arity: -2, Flags: fast, Keys: firstKey, Write: zpop(descending),
		Syntax: "key [count]", Summary: "Takes the members with the highest scores out of a sorted set."},
	{Name: "bzpopmin", Arity: -3, Flags: fast | blocking, Keys: allButLast, Write: sortedPopper.blockingOne(ascending),
		Syntax: "key [key ...] timeout", Summary: "Takes the lowest member of the first sorted set that has one, waiting for it if need be."},
	{Name: "bzpopmax", Arity: -3, Flags: fast | blocking, Keys: allButLast, Write: sortedPopper.blockingOne(descending),
		Syntax: "key [key ...] timeout", Summary: "Takes the highest member of the first sorted set that has one, waiting for it if need be."},
	{Name: "zmpop", Arity: -4, Keys: countedKeys, Write: sortedPopper.multi,
		Syntax: "numkeys key [key ...] MIN|MAX [COUNT count]", Summary: "Takes members from the first sorted set that has any."},
	{Name: "bzmpop", Arity: -5, Flags: blocking, Keys: timeoutThenCounted, Write: sortedPopper.blockingMulti,
		Syntax:  "timeout numkeys key [key ...] MIN|MAX [COUNT count]",
		Summary: "Takes members from the first sorted set that has any, waiting for them if need be."},
}

func parseMinOrMax(arg string) (direction, error) {
	switch {
	case is(arg, "min"):
		return ascending, nil
	case is(arg, "max"):
		return descending, nil
	}
	return ascending, errSyntax
}

// outermost returns the ranks of the first count members in that order, and the event of popping them.
func (order direction) outermost(set *value.SortedSet, count int) (from, to int, event string) {
	if count = min(count, set.Len()); order == ascending {
		return 0, count, "zpopmin"
	}
	return set.Len() - count, set.Len(), "zpopmax"
}

func zpop(order direction) writeHandler {
	return func(tx *store.Tx, args []string, out *reply.Writer) error {
		switch {
		case len(args) > 3:
			return errSyntax
		case len(args) == 2:
			return popMembers(tx, args[1], order, 1, flatScores, out)
		}
		count, err := parseCount(args[2])
		if err != nil {
			return err
		}
		return popMembers(tx, args[1], order, count, pairedScores, out)
	}
}

func popMembers(tx *store.Tx, name string, order direction, count int, form scoredForm, out *reply.Writer) error {
	set, err := tx.EditSortedSet(name, 0)
	if err != nil {
		return err
	}
	from, to, event := order.outermost(set, count)
	if err := writeScored(out, set.Range(from, to, order == descending), form); err != nil {
		return err
	}
	set.RemoveRange(from, to)
	notifyIfChanged(tx, set, store.SortedSetEvent, event, name)
	return nil
}

func popNamedMember(tx *store.Tx, name string, order direction, out *reply.Writer) error {
	set, err := tx.EditSortedSet(name, 0)
	if err != nil {
		return err
	}
	from, to, event := order.outermost(set, 1)
	s := set.At(from)
	set.RemoveRange(from, to)
	tx.Notify(store.SortedSetEvent, event, name)
	out.Array(3)
	out.BulkString(name)
	out.BulkString(s.Member)
	out.Double(s.Score)
	return nil
}

func popNamedMembers(tx *store.Tx, name string, order direction, count int, out *reply.Writer) error {
	out.Array(2)
	out.BulkString(name)
	return popMembers(tx, name, order, count, nestedScores, out)
}
