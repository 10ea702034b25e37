package core

import (
	"cmp"
	"errors"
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
	{Name: "lpos", Arity: -3, Keys: firstKey, Read: lpos,
		Syntax: "key element [RANK rank] [COUNT num-matches] [MAXLEN len]", Summary: "Gives the indexes at which a list has an element."},
	{Name: "lpush", Arity: -3, Flags: grows | fast, Keys: firstKey, Write: push(value.Left),
		Syntax: "key element [element ...]", Summary: "Adds elements to the start of a list, and gives its length."},
	{Name: "rpush", Arity: -3, Flags: grows | fast, Keys: firstKey, Write: push(value.Right),
		Syntax: "key element [element ...]", Summary: "Adds elements to the end of a list, and gives its length."},
	{Name: "lpushx", Arity: -3, Flags: grows | fast, Keys: firstKey, Write: pushIfExists(value.Left),
		Syntax: "key element [element ...]", Summary: "Adds elements to the start of a list, if it exists."},
	{Name: "rpushx", Arity: -3, Flags: grows | fast, Keys: firstKey, Write: pushIfExists(value.Right),
		Syntax: "key element [element ...]", Summary: "Adds elements to the end of a list, if it exists."},
	{Name: "linsert", Arity: 5, Flags: grows, Keys: firstKey, Write: linsert,
		Syntax: "key BEFORE|AFTER pivot element", Summary: "Adds an element next to the first copy of another, and gives the length, or -1."},
	{Name: "lset", Arity: 4, Flags: grows, Keys: firstKey, Write: lset,
		Syntax: "key index element", Summary: "Replaces the element of a list at an index."},
	{Name: "lrem", Arity: 4, Keys: firstKey, Write: lrem,
		Syntax: "key count element", Summary: "Removes copies of an element: the first count, the last -count, or all for 0."},
	{Name: "ltrim", Arity: 4, Keys: firstKey, Write: ltrim,
		Syntax: "key start stop", Summary: "Keeps only the elements of a list between two indexes, both included."},
}

var (
	errIndexOutOfRange = errors.New("ERR index out of range")
	errLposCount       = errors.New("ERR COUNT can't be negative")
	errLposMaxLen      = errors.New("ERR MAXLEN can't be negative")
	errLposRank        = errors.New("ERR RANK can't be zero: use 1 to start from the first match, " +
		"2 from the second ... or use negative to start from the end of the list")
)

// parseIndex reads the index of one element, which counts from the end if it is
// negative. As in Redis, that of a missing list is not even checked.
func parseIndex(arg string, length int) (index int, found bool, err error) {
	if length == 0 {
		return 0, false, nil
	}
	n, err := parseInt(arg)
	if index = int(n); index < 0 {
		index += length
	}
	return index, 0 <= index && index < length, err
}

func lindex(v *store.View, args []string, out *reply.Writer) error {
	list, err := v.List(args[1])
	if err != nil {
		return err
	}
	switch index, found, err := parseIndex(args[2], list.Len()); {
	case err != nil:
		return err
	case found:
		out.BulkString(list.At(index))
	default:
		out.Null()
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

// A listSearch is what LPOS asks for.
type listSearch struct {
	rank          int64 // of the first match to give; if negative, the search starts at the right
	counted       bool
	count, maxLen int // 0: without limit
}

func parseListSearch(args []string) (s listSearch, err error) {
	for s.rank = 1; len(args) >= 2 && err == nil; args = args[2:] {
		switch option, arg := args[0], args[1]; {
		case is(option, "rank"):
			if s.rank, err = parseIntBetween(arg, -math.MaxInt64, math.MaxInt64); err == nil && s.rank == 0 {
				err = errLposRank
			}
		case is(option, "count"):
			s.counted = true
			s.count, err = parseIntFrom(arg, 0, errLposCount)
		case is(option, "maxlen"):
			s.maxLen, err = parseIntFrom(arg, 0, errLposMaxLen)
		default:
			err = errSyntax
		}
	}
	if err == nil && len(args) > 0 {
		err = errSyntax
	}
	return s, err
}

func (s listSearch) indexes(list *value.ListView, element string) (found []int) {
	start, rank := value.Left, s.rank
	if rank < 0 {
		start, rank = value.Right, -rank
	}
	for index := range list.Find(element, start, min(cmp.Or(s.maxLen, math.MaxInt), list.Len())) {
		if rank--; rank > 0 {
			continue
		}
		if found = append(found, index); !s.counted || len(found) == s.count {
			break
		}
	}
	return found
}

func lpos(v *store.View, args []string, out *reply.Writer) error {
	search, err := parseListSearch(args[3:])
	if err != nil {
		return err
	}
	list, err := v.List(args[1])
	if err != nil {
		return err
	}
	indexes := search.indexes(list, args[2])
	if search.counted {
		out.Array(len(indexes))
	} else if len(indexes) == 0 {
		out.Null()
	}
	for _, index := range indexes {
		out.Int(int64(index))
	}
	return nil
}

func pushEvent(end value.End) string {
	if end == value.Left {
		return "lpush"
	}
	return "rpush"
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
		tx.Notify(store.ListEvent, pushEvent(end), args[1])
		out.Int(int64(list.Len()))
		return nil
	}
}

func pushIfExists(end value.End) writeHandler {
	push := push(end)
	return func(tx *store.Tx, args []string, out *reply.Writer) error {
		if tx.Exists(args[1]) {
			return push(tx, args, out)
		}
		out.Int(0)
		return nil
	}
}

func linsert(tx *store.Tx, args []string, out *reply.Writer) error {
	after := is(args[2], "after")
	if !after && !is(args[2], "before") {
		return errSyntax
	}
	list, err := tx.EditList(args[1], 1)
	if err != nil {
		return err
	}
	pivots := listSearch{rank: 1}.indexes(&list.ListView, args[3])
	switch {
	case list.Len() == 0:
		out.Int(0)
	case len(pivots) == 0:
		out.Int(-1)
	default:
		index := pivots[0]
		if after {
			index++
		}
		list.Insert(index, args[4])
		tx.Notify(store.ListEvent, "linsert", args[1])
		out.Int(int64(list.Len()))
	}
	return nil
}

func lset(tx *store.Tx, args []string, out *reply.Writer) error {
	list, err := tx.EditList(args[1], 0)
	if err != nil {
		return err
	}
	index, found, err := parseIndex(args[2], list.Len())
	switch {
	case err != nil:
		return err
	case list.Len() == 0:
		return errNoSuchKey
	case !found:
		return errIndexOutOfRange
	}
	list.Set(index, args[3])
	tx.Notify(store.ListEvent, "lset", args[1])
	out.OK()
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
	notifyIfChanged(tx, list, store.ListEvent, "lrem", args[1])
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
	if list.Len() > 0 {
		tx.Notify(store.ListEvent, "ltrim", args[1]) // as in Redis, even if all is kept
	}
	from, to := indexes.within(list.Len())
	list.RemoveRange(to, list.Len())
	list.RemoveRange(0, from)
	out.OK()
	return nil
}
