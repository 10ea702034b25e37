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
	{Name: "expireat", Arity: -3, Flags: fast, Keys: firstKey, Write: expire(atUnixSeconds),
		Syntax: "key unix-time-seconds [NX|XX|GT|LT]", Summary: "Makes a key expire at a Unix time, in seconds."},
	{Name: "pexpireat", Arity: -3, Flags: fast, Keys: firstKey, Write: expire(atUnixMilliseconds),
		Syntax: "key unix-time-milliseconds [NX|XX|GT|LT]", Summary: "Makes a key expire at a Unix time, in milliseconds."},
	{Name: "expiretime", Arity: 2, Flags: fast, Keys: firstKey, Read: ttl(atUnixSeconds),
		Syntax: "key", Summary: "Gives the Unix second at which a key expires: -1 if it never does, -2 if it is missing."},
	{Name: "pexpiretime", Arity: 2, Flags: fast, Keys: firstKey, Read: ttl(atUnixMilliseconds),
		Syntax: "key", Summary: "Gives the Unix millisecond at which a key expires: -1 if it never does, -2 if it is missing."},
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

// show is the inverse of parse, to the nearest unit, for a deadline that has not passed.
func (f timeForm) show(deadline store.Deadline, now Moment) int64 {
	ms := deadline.RemainingMs(now)
	if f.absolute {
		ms = deadline.UnixMs(now)
	}
	return int64((uint64(ms) + uint64(f.unitMs/2)) / uint64(f.unitMs))
}

func parseTimeForm(arg string) (form timeForm, ok bool) {
	switch {
	case is(arg, "ex"):
		return inSeconds, true
	case is(arg, "px"):
		return inMilliseconds, true
	case is(arg, "exat"):
		return atUnixSeconds, true
	case is(arg, "pxat"):
		return atUnixMilliseconds, true
	}
	return form, false
}

// An expiryOption is the EX, PX, EXAT or PXAT of SET and GETEX. The zero value is none.
type expiryOption struct {
	form timeForm
	time string
}

func (o *expiryOption) given() bool { return o.form != timeForm{} }

// take reads the first two of args, and reports whether they are this option.
// As in Redis, it may be repeated in the same form.
func (o *expiryOption) take(args []string) bool {
	form, ok := parseTimeForm(args[0])
	if !ok || len(args) < 2 || o.given() && o.form != form {
		return false
	}
	*o = expiryOption{form, args[1]}
	return true
}

func (o *expiryOption) deadline(commandName string, now Moment) (store.Deadline, error) {
	if !o.given() {
		return store.Never, nil
	}
	return o.form.parse(commandName, o.time, 1, now)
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
		if applies {
			setDeadline(tx, args[1], deadline)
		}
		out.Bool(applies)
		return nil
	}
}

// setDeadline takes a key that exists, and removes it if the deadline is not ahead.
func setDeadline(tx *store.Tx, name string, deadline store.Deadline) {
	if deadline.RemainingMs(tx.Now()) <= 0 {
		deleteKey(tx, name)
		return
	}
	tx.SetDeadline(name, deadline)
	tx.Notify(store.GenericEvent, "expire", name)
}

func ttl(form timeForm) readHandler {
	return func(v *store.View, args []string, out *reply.Writer) error {
		switch info, found := v.Info(args[1]); {
		case !found:
			out.Int(-2)
		case info.Deadline == store.Never:
			out.Int(-1)
		default:
			out.Int(form.show(info.Deadline, v.Now()))
		}
		return nil
	}
}

func persist(tx *store.Tx, args []string, out *reply.Writer) error {
	out.Bool(clearDeadline(tx, args[1]))
	return nil
}

func clearDeadline(tx *store.Tx, name string) (hadOne bool) {
	info, _ := tx.Info(name)
	if hadOne = info.Deadline != store.Never; hadOne {
		tx.SetDeadline(name, store.Never)
		tx.Notify(store.GenericEvent, "persist", name)
	}
	return hadOne
}
