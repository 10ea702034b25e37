package core

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"holdfast/core/reply"
	"holdfast/core/store"
)

var expiryCommands = []spec{
	{Name: "expire", Arity: -3, Flags: fast, Keys: firstKey, Write: expire(inSeconds),
		Syntax: "key seconds [NX|XX|GT|LT]", Summary: "Gives a key a time to live, in seconds."},
	{Name: "pexpire", Arity: -3, Flags: fast, Keys: firstKey, Write: expire(inMilliseconds),
		Syntax: "key milliseconds [NX|XX|GT|LT]", Summary: "Gives a key a time to live, in milliseconds."},
	{Name: "ttl", Arity: 2, Flags: fast, Keys: firstKey, Read: ttl(inSeconds),
		Syntax: "key", Summary: "Gives the seconds that a key has left: -1 if it never expires, -2 if it is missing."},
	{Name: "pttl", Arity: 2, Flags: fast, Keys: firstKey, Read: ttl(inMilliseconds),
		Syntax: "key", Summary: "Gives the milliseconds that a key has left: -1 if it never expires, -2 if it is missing."},
	{Name: "persist", Arity: 2, Flags: fast, Keys: firstKey, Write: persist,
		Syntax: "key", Summary: "Takes away a key's time to live."},
}

var (
	errExpireNX   = errors.New("ERR NX and XX, GT or LT options at the same time are not compatible")
	errExpireGTLT = errors.New("ERR GT and LT options at the same time are not compatible")
)

func errExpireTime(commandName string) error {
	return fmt.Errorf("ERR invalid expire time in '%s' command", strings.ToLower(commandName))
}

// A timeForm is one way to give a deadline.
type timeForm struct {
	unitMs   int64
	absolute bool
}

var (
	inSeconds          = timeForm{unitMs: 1000}
	inMilliseconds     = timeForm{unitMs: 1}
	atUnixSeconds      = timeForm{unitMs: 1000, absolute: true}
	atUnixMilliseconds = timeForm{unitMs: 1, absolute: true}
)

// parse reads a deadline given as a number of at least lowest. As in Redis, it
// must be a Unix time whose milliseconds fit an int64.
func (f timeForm) parse(commandName, arg string, lowest int64, now Moment) (store.Deadline, error) {
	n, err := parseInt(arg)
	if err != nil {
		return 0, err
	}
	if n < lowest || n > math.MaxInt64/f.unitMs || n < math.MinInt64/f.unitMs {
		return 0, errExpireTime(commandName)
	}
	ms := n * f.unitMs
	if f.absolute {
		return now.AtUnixMs(ms), nil
	}
	if _, err := add(ms, now.WallUs()/1000); err != nil {
		return 0, errExpireTime(commandName)
	}
	return now.After(ms), nil
}

// expireConditions are the options of EXPIRE.
type expireConditions struct{ nx, xx, gt, lt bool }

func parseExpireConditions(args []string) (c expireConditions, err error) {
	for _, arg := range args {
		switch {
		case is(arg, "nx"):
			c.nx = true
		case is(arg, "xx"):
			c.xx = true
		case is(arg, "gt"):
			c.gt = true
		case is(arg, "lt"):
			c.lt = true
		default:
			return c, errors.New("ERR Unsupported option " + quotable(arg))
		}
	}
	switch {
	case c.nx && (c.xx || c.gt || c.lt):
		return c, errExpireNX
	case c.gt && c.lt:
		return c, errExpireGTLT
	}
	return c, nil
}

func (c expireConditions) forbid(old, wanted store.Deadline) bool {
	return c.nx && old != store.Never || c.xx && old == store.Never || c.gt && wanted <= old || c.lt && wanted >= old
}

func expire(form timeForm) writeHandler {
	return func(tx *store.Tx, args []string, out *reply.Writer) error {
		conditions, err := parseExpireConditions(args[3:])
		if err != nil {
			return err
		}
		deadline, err := form.parse(args[0], args[2], math.MinInt64, tx.Now())
		if err != nil {
			return err
		}
		info, found := tx.Info(args[1])
		applies := found && !conditions.forbid(info.Deadline, deadline)
		switch {
		case !applies:
		case deadline.RemainingMs(tx.Now()) <= 0:
			tx.Delete(args[1])
		default:
			tx.SetDeadline(args[1], deadline)
		}
		out.Bool(applies)
		return nil
	}
}

func ttl(form timeForm) readHandler {
	return func(v *store.View, args []string, out *reply.Writer) error {
		switch info, found := v.Info(args[1]); {
		case !found:
			out.Int(-2)
		case info.Deadline == store.Never:
			out.Int(-1)
		default:
			ms, unit := uint64(info.Deadline.RemainingMs(v.Now())), uint64(form.unitMs)
			out.Int(int64((ms + unit/2) / unit))
		}
		return nil
	}
}

func persist(tx *store.Tx, args []string, out *reply.Writer) error {
	info, _ := tx.Info(args[1])
	expires := info.Deadline != store.Never
	if expires {
		tx.SetDeadline(args[1], store.Never)
	}
	out.Bool(expires)
	return nil
}
