package core

import (
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

var listPopper = popper[value.End]{value.KindList, parseEnd, popNamedElement, popNamedElements}

var listPopCommands = []spec{
	{Name: "lpop", Arity: -2, Flags: fast, Keys: firstKey, Write: pop(value.Left),
		Syntax: "key [count]", Summary: "Takes elements from the start of a list."},
	{Name: "rpop", Arity: -2, Flags: fast, Keys: firstKey, Write: pop(value.Right),
		Syntax: "key [count]", Summary: "Takes elements from the end of a list."},
	{Name: "blpop", Arity: -3, Flags: blocking, Keys: allButLast, Write: listPopper.blockingOne(value.Left),
		Syntax: "key [key ...] timeout", Summary: "Takes the first element of the first list that has one, waiting for it if need be."},
	{Name: "brpop", Arity: -3, Flags: blocking, Keys: allButLast, Write: listPopper.blockingOne(value.Right),
		Syntax: "key [key ...] timeout", Summary: "Takes the last element of the first list that has one, waiting for it if need be."},
	{Name: "lmpop", Arity: -4, Keys: countedKeys, Write: listPopper.multi,
		Syntax: "numkeys key [key ...] LEFT|RIGHT [COUNT count]", Summary: "Takes elements from the first list that has any."},
	{Name: "blmpop", Arity: -5, Flags: blocking, Keys: timeoutThenCounted, Write: listPopper.blockingMulti,
		Syntax:  "timeout numkeys key [key ...] LEFT|RIGHT [COUNT count]",
		Summary: "Takes elements from the first list that has any, waiting for them if need be."},
	{Name: "lmove", Arity: 5, Flags: grows, Keys: twoKeys, Write: moveElement(parseListMove),
		Syntax: "source destination LEFT|RIGHT LEFT|RIGHT", Summary: "Takes an element from one list and adds it to another."},
	{Name: "blmove", Arity: 6, Flags: grows | blocking, Keys: twoKeys, Write: blockingMove(parseListMove),
		Syntax:  "source destination LEFT|RIGHT LEFT|RIGHT timeout",
		Summary: "Takes an element from one list and adds it to another, waiting for it if need be."},
	{Name: "rpoplpush", Arity: 3, Flags: grows, Keys: twoKeys, Write: moveElement(rightToLeft),
		Syntax: "source destination", Summary: "Takes the last element of one list and makes it the first of another."},
	{Name: "brpoplpush", Arity: 4, Flags: grows | blocking, Keys: twoKeys, Write: blockingMove(rightToLeft),
		Syntax:  "source destination timeout",
		Summary: "Takes the last element of one list and makes it the first of another, waiting for it if need be."},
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

func popEvent(end value.End) string {
	if end == value.Left {
		return "lpop"
	}
	return "rpop"
}

func pop(end value.End) writeHandler {
	return func(tx *store.Tx, args []string, out *reply.Writer) error {
		switch {
		case len(args) > 3:
			return errArity(args)
		case len(args) == 2:
			return popElement(tx, args[1], end, out)
		}
		count, err := parseCount(args[2])
		if err != nil {
			return err
		}
		return popElements(tx, args[1], end, count, out)
	}
}

func popElement(tx *store.Tx, name string, end value.End, out *reply.Writer) error {
	list, err := tx.EditList(name, 0)
	switch {
	case err != nil:
		return err
	case list.Len() == 0:
		out.Null()
	default:
		out.BulkString(list.Pop(end))
		tx.Notify(store.ListEvent, popEvent(end), name)
	}
	return nil
}

func popElements(tx *store.Tx, name string, end value.End, count int, out *reply.Writer) error {
	list, err := tx.EditList(name, 0)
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
	notifyIfChanged(tx, list, store.ListEvent, popEvent(end), name)
	return nil
}

func popNamedElement(tx *store.Tx, name string, end value.End, out *reply.Writer) error {
	out.Array(2)
	out.BulkString(name)
	return popElement(tx, name, end, out)
}

func popNamedElements(tx *store.Tx, name string, end value.End, count int, out *reply.Writer) error {
	out.Array(2)
	out.BulkString(name)
	return popElements(tx, name, end, count, out)
}

// A listMove is what LMOVE, RPOPLPUSH and their blocking forms ask for.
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

func rightToLeft(args []string) (listMove, error) {
	return listMove{args[1], args[2], value.Right, value.Left}, nil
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
	tx.Notify(store.ListEvent, pushEvent(m.to), m.destination)
	tx.Notify(store.ListEvent, popEvent(m.from), m.source)
	out.BulkString(element)
	return true, nil
}

func moveElement(parse func(args []string) (listMove, error)) writeHandler {
	return func(tx *store.Tx, args []string, out *reply.Writer) error {
		m, err := parse(args)
		if err != nil {
			return err
		}
		moved, err := m.try(tx, out)
		if err == nil && !moved {
			out.Null()
		}
		return err
	}
}

func blockingMove(parse func(args []string) (listMove, error)) writeHandler {
	return func(tx *store.Tx, args []string, out *reply.Writer) error {
		m, err := parse(args)
		if err != nil {
			return err
		}
		timeoutMs, err := parseTimeout(args[len(args)-1], tx.Now())
		if err != nil {
			return err
		}
		moved, err := m.try(tx, out)
		if err == nil && !moved {
			tx.WaitForKeys(value.KindList, args[1:2], timeoutMs)
			out.NullArray()
		}
		return err
	}
}
