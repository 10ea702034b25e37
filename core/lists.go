package core

import (
	"math"

	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

var listCommands = []spec{
	{Name: "llen", Arity: 2, Flags: fast, Keys: firstKey, Read: length((*store.View).List),
		Syntax: "key", Summary: "Counts the elements of a list."},
	{Name: "lindex", Arity: 3, Keys: firstKey, Read: lindex,
		Syntax: "key index", Summary: "Gives the element of a list at an index; a negative one counts from the end."},
	{Name: "lrange", Arity: 4, Keys: firstKey, Read: lrange,
		Syntax: "key start stop", Summary: "Gives the elements of a list between two indexes, both included."},
	{Name: "lpush", Arity: -3, Flags: grows | fast, Keys: firstKey, Write: push(value.Left),
		Syntax: "key element [element ...]", Summary: "Adds elements to the start of a list, and gives its length."},
	{Name: "rpush", Arity: -3, Flags: grows | fast, Keys: firstKey, Write: push(value.Right),
		Syntax: "key element [element ...]", Summary: "Adds elements to the end of a list, and gives its length."},
	{Name: "lpop", Arity: -2, Flags: fast, Keys: firstKey, Write: pop(value.Left),
		Syntax: "key [count]", Summary: "Takes elements from the start of a list."},
	{Name: "rpop", Arity: -2, Flags: fast, Keys: firstKey, Write: pop(value.Right),
		Syntax: "key [count]", Summary: "Takes elements from the end of a list."},
	{Name: "lrem", Arity: 4, Keys: firstKey, Write: lrem,
		Syntax: "key count element", Summary: "Removes copies of an element: the first count, the last -count, or all for 0."},
	{Name: "ltrim", Arity: 4, Keys: firstKey, Write: ltrim,
		Syntax: "key start stop", Summary: "Keeps only the elements of a list between two indexes, both included."},
	{Name: "lmove", Arity: 5, Flags: grows, Keys: twoKeys, Write: lmove,
		Syntax: "source destination LEFT|RIGHT LEFT|RIGHT", Summary: "Takes an element from one list and adds it to another."},
}

func lindex(v *store.View, args []string, out *reply.Writer) error {
	list, err := v.List(args[1])
	if err != nil {
		return err
	}
	index, err := parseInt(args[2])
	n := int64(list.Len())
	if err != nil && n > 0 {
		return err
	}
	if index < 0 {
		index += n
	}
	if index < 0 || index >= n {
		out.Null()
	} else {
		out.BulkString(list.At(int(index)))
	}
	return nil
}

func lrange(v *store.View, args []string, out *reply.Writer) error {
	indexes, err := parseIndexRange(args[2], args[3])
	if err != nil {
		return err
	}
	list, err := v.List(args[1])
	if err != nil {
		return err
	}
	from, to := indexes.within(list.Len())
	return writeStrings(out, reply.Array, list.Range(from, to, value.Left))
}

func push(end value.End) writeHandler {
	return func(tx *store.Tx, args []string, out *reply.Writer) error {
		list, err := tx.EditList(args[1], len(args[2:]))
		if err != nil {
			return err
		}
		for _, element := range args[2:] {
			list.Push(end, element)
		}
		out.Int(int64(list.Len()))
		return nil
	}
}

func pop(end value.End) writeHandler {
	return func(tx *store.Tx, args []string, out *reply.Writer) error {
		switch {
		case len(args) > 3:
			return errArity(args)
		case len(args) == 3:
			return popMany(tx, args, end, out)
		}
		list, err := tx.EditList(args[1], 0)
		switch {
		case err != nil:
			return err
		case list.Len() == 0:
			out.Null()
		default:
			out.BulkString(list.Pop(end))
		}
		return nil
	}
}

func popMany(tx *store.Tx, args []string, end value.End, out *reply.Writer) error {
	count, err := parseCount(args[2])
	if err != nil {
		return err
	}
	list, err := tx.EditList(args[1], 0)
	if err != nil {
		return err
	}
	if list.Len() == 0 {
		out.NullArray()
		return nil
	}
	from, to := list.Outermost(end, min(count, list.Len()))
	if err := writeStrings(out, reply.Array, list.Range(from, to, end)); err != nil {
		return err
	}
	list.RemoveRange(from, to)
	return nil
}

func lrem(tx *store.Tx, args []string, out *reply.Writer) error {
	count, err := parseInt(args[2])
	if err != nil {
		return err
	}
	list, err := tx.EditList(args[1], 0)
	if err != nil {
		return err
	}
	start := value.Left
	if count < 0 {
		start, count = value.Right, -max(count, -math.MaxInt64)
	} else if count == 0 {
		count = math.MaxInt64
	}
	out.Int(int64(list.RemoveEqual(args[3], start, int(count))))
	return nil
}

func ltrim(tx *store.Tx, args []string, out *reply.Writer) error {
	indexes, err := parseIndexRange(args[2], args[3])
	if err != nil {
		return err
	}
	list, err := tx.EditList(args[1], 0)
	if err != nil {
		return err
	}
	from, to := indexes.within(list.Len())
	list.RemoveRange(to, list.Len())
	list.RemoveRange(0, from)
	out.OK()
	return nil
}

// A listMove is what LMOVE and BLMOVE ask for.
type listMove struct {
	source, destination string
	from, to            value.End
}

func parseListMove(args []string) (m listMove, err error) {
	m.source, m.destination = args[1], args[2]
	if m.from, err = parseEnd(args[3]); err == nil {
		m.to, err = parseEnd(args[4])
	}
	return m, err
}

func parseEnd(arg string) (value.End, error) {
	switch {
	case is(arg, "left"):
		return value.Left, nil
	case is(arg, "right"):
		return value.Right, nil
	}
	return value.Left, errSyntax
}

// try moves an element and writes it, or does nothing if the source is missing.
func (m listMove) try(tx *store.Tx, out *reply.Writer) (moved bool, err error) {
	source, err := tx.EditList(m.source, 0)
	if err != nil || source.Len() == 0 {
		return false, err
	}
	destination, err := tx.EditList(m.destination, 1)
	if err != nil {
		return false, err
	}
	element := source.Pop(m.from)
	destination.Push(m.to, element)
	out.BulkString(element)
	return true, nil
}

func lmove(tx *store.Tx, args []string, out *reply.Writer) error {
	m, err := parseListMove(args)
	if err != nil {
		return err
	}
	moved, err := m.try(tx, out)
	if err == nil && !moved {
		out.Null()
	}
	return err
}
