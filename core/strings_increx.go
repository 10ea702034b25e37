package core

import (
	"cmp"
	"errors"
	"math"
	"strconv"

	"holdfast/core/number"
	"holdfast/core/reply"
	"holdfast/core/store"
)

var boundedCounterCommands = []spec{
	{Name: "increx", Arity: -2, Flags: grows | fast, Keys: firstKey, Write: increx,
		Syntax: "key [BYINT integer|BYFLOAT float] [LBOUND lowest] [UBOUND highest] [SATURATE] " +
			"[EX seconds|PX milliseconds|EXAT unix-time-seconds|PXAT unix-time-milliseconds|PERSIST] [ENX]",
		Summary: "Adds to a counter within bounds, and gives its value and the increment that was applied."},
}

var (
	errBoundsCrossed   = errors.New("ERR LBOUND can't be greater than UBOUND")
	errENXAlone        = errors.New("ERR ENX flag requires an expiration")
	errInfinite        = errors.New("ERR increment would produce NaN or Infinity")
	errAppliedOverflow = errors.New("ERR applied increment would overflow")
)

// An arithmetic is what INCREX needs of one kind of number, whose zero value is 0.
type arithmetic[N any] struct {
	lowest, highest N
	notValid        string // completes an error that starts with the argument's name
	event           string // of its notification
	parse           func(string) (N, bool)
	compare         func(a, b N) int
	add, subtract   func(a, b N) (result N, fits bool)
	format          func(N) string
	write           func(*reply.Writer, N)
}

var integers = arithmetic[int64]{
	lowest: math.MinInt64, highest: math.MaxInt64, notValid: " is not an integer or out of range", event: "incrby",
	parse:    func(text string) (int64, bool) { return number.ParseInt(borrowBytes(text)) },
	compare:  cmp.Compare[int64],
	add:      func(a, b int64) (int64, bool) { return a + b, a+b > a == (b > 0) },
	subtract: func(a, b int64) (int64, bool) { return a - b, a-b < a == (b > 0) },
	format:   func(n int64) string { return strconv.FormatInt(n, 10) },
	write:    (*reply.Writer).Int,
}

var floats = arithmetic[number.Extended]{
	lowest: number.MaxExtended.Neg(), highest: number.MaxExtended, notValid: " is not a valid float", event: "incrbyfloat",
	parse:    func(text string) (number.Extended, bool) { return number.ParseExtended(borrowBytes(text)) },
	compare:  number.Extended.Compare,
	add:      number.Extended.Add,
	subtract: func(a, b number.Extended) (number.Extended, bool) { return a.Add(b.Neg()) },
	format:   number.Extended.String,
	write:    func(out *reply.Writer, n number.Extended) { out.BulkString(n.String()) },
}

// number returns the value of an option, or fallback if it was not given.
func (a *arithmetic[N]) number(o option, name string, fallback N) (N, error) {
	if !o.given {
		return fallback, nil
	}
	n, ok := a.parse(o.value)
	if !ok {
		return n, errors.New("ERR " + name + a.notValid)
	}
	return n, nil
}

// finite reports whether n lies in the range of results.
func (a *arithmetic[N]) finite(n N) bool {
	return a.compare(a.lowest, n) <= 0 && a.compare(n, a.highest) <= 0
}

type increxOptions struct {
	by, lowest, highest option
	float, saturate     bool
	expiry              increxExpiry
}

// An increxExpiry says what becomes of the counter's deadline.
type increxExpiry struct {
	given, onlyIfNone bool
	deadline          store.Deadline
}

func (e increxExpiry) replacing(old store.Deadline) store.Deadline {
	if !e.given || e.onlyIfNone && old != store.Never {
		return old
	}
	return e.deadline
}

func parseIncrexOptions(args []string, now Moment) (o increxOptions, err error) {
	byInt, byFloat, lowest, highest := valued("BYINT"), valued("BYFLOAT"), valued("LBOUND"), valued("UBOUND")
	ex, px, exat, pxat := valued("EX"), valued("PX"), valued("EXAT"), valued("PXAT")
	saturate, persist, enx := flag("SATURATE"), flag("PERSIST"), flag("ENX")
	if err := parseOptions(args[2:], &byInt, &byFloat, &lowest, &highest, &ex, &px, &exat, &pxat, &saturate, &persist, &enx); err != nil {
		return o, err
	}
	by, oneIncrement := atMostOne(byInt, byFloat)
	expiry, oneExpiry := atMostOne(ex, px, exat, pxat, persist)
	form, expires := parseTimeForm(expiry.keyword)
	switch {
	case !oneIncrement || !oneExpiry:
		return o, errSyntax
	case enx.given && !expires:
		return o, errENXAlone
	case !by.given:
		by = option{given: true, value: "1"}
	}
	o = increxOptions{
		by: by, lowest: lowest, highest: highest, float: byFloat.given, saturate: saturate.given,
		expiry: increxExpiry{given: expiry.given, onlyIfNone: enx.given, deadline: store.Never},
	}
	if expires {
		o.expiry.deadline, err = form.parse(args[0], expiry.value, 1, now)
	}
	return o, err
}

func increx(tx *store.Tx, args []string, out *reply.Writer) error {
	switch o, err := parseIncrexOptions(args, tx.Now()); {
	case err != nil:
		return err
	case o.float:
		return increxWith(&floats, tx, args[1], o, out)
	default:
		return increxWith(&integers, tx, args[1], o, out)
	}
}

// A boundedStep is an increment, and the range that its result must lie in.
type boundedStep[N any] struct{ by, lowest, highest N }

func (a *arithmetic[N]) parseStep(o increxOptions) (s boundedStep[N], err error) {
	if s.by, err = a.number(o.by, "Increment", s.by); err != nil {
		return s, err
	}
	if s.lowest, err = a.number(o.lowest, "LBOUND", a.lowest); err != nil {
		return s, err
	}
	if s.highest, err = a.number(o.highest, "UBOUND", a.highest); err == nil && a.compare(s.lowest, s.highest) > 0 {
		err = errBoundsCrossed
	}
	return s, err
}

// take returns the sum if it is within bounds, and else the bound that it passed.
func (a *arithmetic[N]) take(from N, s boundedStep[N]) (to N, within bool) {
	var zero N
	switch sum, fits := a.add(from, s.by); {
	case !fits && a.compare(s.by, zero) > 0, fits && a.compare(sum, s.highest) > 0:
		return s.highest, false
	case !fits, a.compare(sum, s.lowest) < 0:
		return s.lowest, false
	default:
		return sum, true
	}
}

func increxWith[N any](a *arithmetic[N], tx *store.Tx, name string, o increxOptions, out *reply.Writer) error {
	step, err := a.parseStep(o)
	if err != nil {
		return err
	}
	text, found, err := numeral(&tx.View, name)
	if err != nil {
		return err
	}
	var zero N
	old, err := a.number(option{given: found, value: text}, "value", zero)
	if err != nil {
		return err
	}
	if !a.finite(old) || !a.finite(step.by) {
		return errInfinite
	}

	value, applied := old, zero
	if next, within := a.take(old, step); within || o.saturate {
		var fits bool
		if applied, fits = a.subtract(next, old); !fits {
			return errAppliedOverflow
		}
		info, _ := tx.Info(name)
		value = next
		deadline := o.expiry.replacing(info.Deadline)
		tx.SetText(name, a.format(value), deadline)
		tx.Notify(store.StringEvent, a.event, name)
		switch deadline {
		case info.Deadline:
		case store.Never:
			tx.Notify(store.GenericEvent, "persist", name)
		default:
			tx.Notify(store.GenericEvent, "expire", name)
		}
	}
	out.Array(2)
	a.write(out, value)
	a.write(out, applied)
	return nil
}
