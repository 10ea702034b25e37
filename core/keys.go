package core

import (
	"errors"
	"math"
	"slices"

	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/wire"
)

var keyCommands = []spec{
	{Name: "del", Arity: -2, Keys: onlyKeys, Write: del,
		Syntax: "key [key ...]", Summary: "Removes keys, and counts those that existed."},
	{Name: "exists", Arity: -2, Flags: fast, Keys: onlyKeys, Read: exists,
		Syntax: "key [key ...]", Summary: "Counts how many of the given keys exist."},
	{Name: "type", Arity: 2, Flags: fast, Keys: firstKey, Read: typeOf,
		Syntax: "key", Summary: "Names the kind of value that a key holds."},
	{Name: "keys", Arity: 2, Read: keys,
		Syntax: "pattern", Summary: "Lists the keys whose names match a glob pattern."},
	{Name: "move", Arity: 3, Flags: fast, Keys: firstKey, Write: move,
		Syntax: "key db", Summary: "Takes a key to another database, unless that has one of the same name."},
}

var (
	errNoSuchDatabase = errors.New("ERR DB index is out of range")
	errSameObject     = errors.New("ERR source and destination objects are the same")
)

func del(tx *store.Tx, args []string, out *reply.Writer) error {
	writeCount(out, args[1:], tx.Delete)
	return nil
}

func exists(v *store.View, args []string, out *reply.Writer) error {
	writeCount(out, args[1:], v.Exists)
	return nil
}

func typeOf(v *store.View, args []string, out *reply.Writer) error {
	if info, found := v.Info(args[1]); found {
		out.Status(info.Kind.String())
	} else {
		out.Status("none")
	}
	return nil
}

func keys(v *store.View, args []string, out *reply.Writer) error {
	names, err := matching(v, (*store.View).Names, args[1])
	if err != nil {
		return err
	}
	return writeStrings(out, reply.Array, slices.Values(names))
}

func move(tx *store.Tx, args []string, out *reply.Writer) error {
	db, err := parseIntBetween(args[2], math.MinInt32, math.MaxInt32)
	switch {
	case err != nil:
		return err
	case db < 0 || db >= wire.Databases:
		return errNoSuchDatabase
	case int(db) == tx.DB():
		return errSameObject
	}
	out.Bool(tx.Move(args[1], int(db)))
	return nil
}
