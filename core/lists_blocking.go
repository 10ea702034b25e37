package core

import (
	"errors"
	"math"

	"holdfast/core/number"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

var blockingListCommands = []spec{
	{Name: "blpop", Arity: -3, Flags: blocking, Keys: allButLast, Write: blockingPop(value.Left),
		Syntax: "key [key ...] timeout", Summary: "Takes the first element of the first list that has one, waiting for it if need be."},
	{Name: "brpop", Arity: -3, Flags: blocking, Keys: allButLast, Write: blockingPop(value.Right),
		Syntax: "key [key ...] timeout", Summary: "Takes the last element of the first list that has one, waiting for it if need be."},
	{Name: "blmove", Arity: 6, Flags: grows | blocking, Keys: twoKeys, Write: blmove,
		Syntax:  "source destination LEFT|RIGHT LEFT|RIGHT timeout",
		Summary: "Takes an element from one list and adds it to another, waiting for it if need be."},
}

var (
	errTimeoutNotFloat = errors.New("ERR timeout is not a float or out of range")
	errTimeoutNegative = errors.New("ERR timeout is negative")
	errTimeoutTooLong  = errors.New("ERR timeout is out of range")
)

// parseTimeout reads seconds, and rounds them up to milliseconds. 0 means without end.
func parseTimeout(arg string, now Moment) (ms int64, err error) {
	seconds, ok := parseFloat(arg)
	if !ok { // Redis reads a long double here, which has the wider range
		_, ok = number.ParseExtended([]byte(arg))
		seconds, _ = number.ParseBound([]byte(arg))
	}
	rounded := math.Ceil(float64(seconds * 1000))
	switch {
	case !ok:
		return 0, errTimeoutNotFloat
	case rounded < 0:
		return 0, errTimeoutNegative
	case rounded >= 1<<63:
		return 0, errTimeoutTooLong
	}
	if _, err := add(int64(rounded), now.WallUs()/1000); err != nil {
		return 0, errTimeoutTooLong
	}
	return int64(rounded), nil
}

func blockingPop(end value.End) writeHandler {
	return func(tx *store.Tx, args []string, out *reply.Writer) error {
		names := args[1 : len(args)-1]
		timeoutMs, err := parseTimeout(args[len(args)-1], tx.Now())
		if err != nil {
			return err
		}
		for _, name := range names {
			if !tx.Exists(name) {
				continue
			}
			list, err := tx.EditList(name, 0)
			if err != nil {
				return err
			}
			out.Array(2)
			out.BulkString(name)
			out.BulkString(list.Pop(end))
			return nil
		}
		tx.WaitForKeys(value.KindList, names, timeoutMs)
		out.NullArray()
		return nil
	}
}

func blmove(tx *store.Tx, args []string, out *reply.Writer) error {
	m, err := parseListMove(args)
	if err != nil {
		return err
	}
	timeoutMs, err := parseTimeout(args[5], tx.Now())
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
