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
	{Name: "unlink", Arity: -2, Flags: fast, Keys: onlyKeys, Write: del,
		Syntax: "key [key ...]", Summary: "Is DEL, which here takes no longer for a large value."},
	{Name: "touch", Arity: -2, Flags: fast, Keys: onlyKeys, Read: exists,
		Syntax: "key [key ...]", Summary: "Is EXISTS, since no times of access are kept."},
	{Name: "exists", Arity: -2, Flags: fast, Keys: onlyKeys, Read: exists,
		Syntax: "key [key ...]", Summary: "Counts how many of the given keys exist."},
	{Name: "type", Arity: 2, Flags: fast, Keys: firstKey, Read: typeOf,
		Syntax: "key", Summary: "Names the kind of value that a key holds."},
	{Name: "keys", Arity: 2, Read: keys,
		Syntax: "pattern", Summary: "Lists the keys whose names match a glob pattern."},
	{Name: "randomkey", Arity: 1, Read: randomkey,
		Summary: "Gives the name of a key drawn at random, or nil."},
	{Name: "rename", Arity: 3, Keys: twoKeys, Write: rename, Growth: incidental,
		Syntax: "key newkey", Summary: "Gives a key another name, in place of any key that has it."},
	{Name: "renamenx", Arity: 3, Flags: fast, Keys: twoKeys, Write: renamenx, Growth: incidental,
		Syntax: "key newkey", Summary: "Gives a key another name, unless that is taken."},
	{Name: "copy", Arity: -3, Flags: grows, Keys: twoKeys, Write: copyKey,
		Syntax: "source destination [DB destination-db] [REPLACE]", Summary: "Copies a key's value and time to live to another key."},
	{Name: "move", Arity: 3, Flags: fast, Keys: firstKey, Write: move,
		Syntax: "key db", Summary: "Takes a key to another database, unless that has one of the same name."},
}

var (
	errNoSuchDatabase = errors.New("ERR DB index is out of range")
	errNoSuchKey      = errors.New("ERR no such key")
	errSameObject     = errors.New("ERR source and destination objects are the same")
)

func del(tx *store.Tx, args []string, out *reply.Writer) error {
	writeCount(out, args[1:], func(name string) bool { return deleteKey(tx, name) })
	return nil
}

// deleteKey removes a key and tells of it, if it exists.
func deleteKey(tx *store.Tx, name string) (existed bool) {
	if existed = tx.Delete(name); existed {
		tx.Notify(store.GenericEvent, "del", name)
	}
	return existed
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
	names, err := matching(v, (*store.View).Names, args[1], out)
	if err != nil {
		return err
	}
	return writeStrings(out, reply.Array, slices.Values(names))
}

func randomkey(v *store.View, _ []string, out *reply.Writer) error {
	name, found := v.RandomName()
	writeOptional(out, name, found)
	return nil
}

func rename(tx *store.Tx, args []string, out *reply.Writer) error {
	if !tx.Exists(args[1]) {
		return errNoSuchKey
	}
	if args[1] != args[2] {
		renameKey(tx, args[1], args[2])
	}
	out.OK()
	return nil
}

func renamenx(tx *store.Tx, args []string, out *reply.Writer) error {
	if !tx.Exists(args[1]) {
		return errNoSuchKey
	}
	free := !tx.Exists(args[2])
	if free {
		renameKey(tx, args[1], args[2])
	}
	out.Bool(free)
	return nil
}

func renameKey(tx *store.Tx, from, to string) {
	tx.Rename(from, to)
	tx.Notify(store.GenericEvent, "rename_from", from)
	tx.Notify(store.GenericEvent, "rename_to", to)
}

func copyKey(tx *store.Tx, args []string, out *reply.Writer) (err error) {
	from, to, db, replace := args[1], args[2], tx.DB(), false
	for i := 3; i < len(args); i++ {
		switch {
		case is(args[i], "replace"):
			replace = true
		case is(args[i], "db") && i+1 < len(args):
			i++
			if db, err = parseDatabase(args[i]); err != nil {
				return err
			}
		default:
			return errSyntax
		}
	}
	if db == tx.DB() && from == to {
		return errSameObject
	}
	copies := tx.Exists(from) && (replace || !tx.ExistsIn(db, to))
	if copies {
		bytes, _ := tx.KeyBytes(from)
		if err := tx.AffordValue(db, to, bytes); err != nil {
			return err
		}
		tx.Copy(from, db, to)
		tx.NotifyIn(db, store.GenericEvent, "copy_to", to)
	}
	out.Bool(copies)
	return nil
}

func move(tx *store.Tx, args []string, out *reply.Writer) error {
	db, err := parseDatabase(args[2])
	if err != nil {
		return err
	}
	if db == tx.DB() {
		return errSameObject
	}
	moved := tx.Move(args[1], db)
	if moved {
		tx.Notify(store.GenericEvent, "move_from", args[1])
		tx.NotifyIn(db, store.GenericEvent, "move_to", args[1])
	}
	out.Bool(moved)
	return nil
}

func parseDatabase(arg string) (int, error) {
	db, err := parseIntBetween(arg, math.MinInt32, math.MaxInt32)
	if err == nil && !isDatabase(db) {
		err = errNoSuchDatabase
	}
	return int(db), err
}

func isDatabase(db int64) bool { return 0 <= db && db < wire.Databases }
