package core

import (
	"errors"
	"math"
	"strconv"

	"holdfast/core/number"
	"holdfast/core/reply"
	"holdfast/core/store"
)

var counterCommands = []spec{
	{Name: "incr", Arity: 2, Flags: grows | fast, Keys: firstKey, Write: incr,
		Syntax: "key", Summary: "Adds one to a counter, which starts at 0."},
	{Name: "decr", Arity: 2, Flags: grows | fast, Keys: firstKey, Write: decr,
		Syntax: "key", Summary: "Takes one from a counter, which starts at 0."},
	{Name: "incrby", Arity: 3, Flags: grows | fast, Keys: firstKey, Write: incrby,
		Syntax: "key increment", Summary: "Adds an integer to a counter, which starts at 0."},
	{Name: "decrby", Arity: 3, Flags: grows | fast, Keys: firstKey, Write: decrby,
		Syntax: "key decrement", Summary: "Takes an integer from a counter, which starts at 0."},
	{Name: "incrbyfloat", Arity: 3, Flags: grows | fast, Keys: firstKey, Write: incrbyfloat,
		Syntax: "key increment", Summary: "Adds a floating-point number to a counter, which starts at 0."},
}

var errDecrementOverflow = errors.New("ERR decrement would overflow")

// numeral returns a key's string, or enough of a long one to show that it is no number.
func numeral(v *store.View, name string) (digits string, found bool, err error) {
	text, found, err := v.Text(name)
	return text.Head(number.MaxExtendedChars + 1), found, err
}

func incrbyfloat(tx *store.Tx, args []string, out *reply.Writer) error {
	digits, found, err := numeral(&tx.View, args[1])
	if err != nil {
		return err
	}
	old, oldIsValid := floats.parse(digits)
	by, byIsValid := floats.parse(args[2])
	if found && !oldIsValid || !byIsValid {
		return errNotFloat
	}
	sum, finite := old.Add(by)
	if !finite {
		return errInfinite
	}
	digits = sum.String()
	tx.ReplaceText(args[1], digits)
	tx.Notify(store.StringEvent, "incrbyfloat", args[1])
	out.BulkString(digits)
	return nil
}

func incr(tx *store.Tx, args []string, out *reply.Writer) error {
	return increase(tx, args[1], 1, out)
}

func decr(tx *store.Tx, args []string, out *reply.Writer) error {
	return increase(tx, args[1], -1, out)
}

func incrby(tx *store.Tx, args []string, out *reply.Writer) error {
	by, err := parseInt(args[2])
	if err != nil {
		return err
	}
	return increase(tx, args[1], by, out)
}

func decrby(tx *store.Tx, args []string, out *reply.Writer) error {
	by, err := parseInt(args[2])
	if err != nil {
		return err
	}
	if by == math.MinInt64 {
		return errDecrementOverflow
	}
	return increase(tx, args[1], -by, out)
}

// maxIntDigits is the length of the longest int64, with its sign.
const maxIntDigits = 20

func increase(tx *store.Tx, name string, by int64, out *reply.Writer) error {
	text, found, err := numeral(&tx.View, name)
	if err != nil {
		return err
	}
	n, err := increased(text, found, by, errNotInteger)
	if err != nil {
		return err
	}
	var digits [maxIntDigits]byte
	tx.ReplaceText(name, borrow(strconv.AppendInt(digits[:0], n, 10)))
	tx.Notify(store.StringEvent, "incrby", name)
	out.Int(n)
	return nil
}

// increased returns a stored counter plus by. One that was not found is 0.
func increased(counter string, found bool, by int64, notInteger error) (int64, error) {
	if !found {
		return by, nil
	}
	n, err := parseInt(counter)
	if err != nil {
		return 0, notInteger
	}
	return add(n, by)
}
