package core

import (
	"errors"
	"math"
	"strconv"

	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/store"
)

var stringCommands = []spec{
	{Name: "get", Arity: 2, Flags: fast, Keys: firstKey, Read: get,
		Syntax: "key", Summary: "Gives a key's string, or nil."},
	{Name: "mget", Arity: -2, Flags: fast, Keys: onlyKeys, Read: mget,
		Syntax: "key [key ...]", Summary: "Gives the string of each key, or nil where it has none."},
	{Name: "strlen", Arity: 2, Flags: fast, Keys: firstKey, Read: strlen,
		Syntax: "key", Summary: "Gives the length of a string, in bytes."},
	{Name: "set", Arity: -3, Flags: grows, Keys: firstKey, Write: set,
		Syntax:  "key value [NX|XX|IFEQ value|IFNE value] [GET] [EX seconds|PX milliseconds|EXAT unix-time-seconds|PXAT unix-time-milliseconds|KEEPTTL]",
		Summary: "Stores a string under a key, in place of whatever it held."},
	{Name: "getset", Arity: 3, Flags: grows | fast, Keys: firstKey, Write: getset,
		Syntax: "key value", Summary: "Stores a string, and gives the one that it replaces."},
	{Name: "setex", Arity: 4, Flags: grows, Keys: firstKey, Write: setex(inSeconds),
		Syntax: "key seconds value", Summary: "Stores a string with a time to live, in seconds."},
	{Name: "psetex", Arity: 4, Flags: grows, Keys: firstKey, Write: setex(inMilliseconds),
		Syntax: "key milliseconds value", Summary: "Stores a string with a time to live, in milliseconds."},
	{Name: "setnx", Arity: 3, Flags: grows | fast, Keys: firstKey, Write: setnx,
		Syntax: "key value", Summary: "Stores a string, unless the key exists."},
	{Name: "mset", Arity: -3, Flags: grows, Keys: command.Keys{First: 1, Last: -1, Step: 2}, Write: mset,
		Syntax: "key value [key value ...]", Summary: "Stores several strings in one step."},
	{Name: "append", Arity: 3, Flags: grows | fast, Keys: firstKey, Write: appendText,
		Syntax: "key value", Summary: "Adds to the end of a string, and gives its new length."},
	{Name: "incr", Arity: 2, Flags: grows | fast, Keys: firstKey, Write: incr,
		Syntax: "key", Summary: "Adds one to a counter, which starts at 0."},
	{Name: "decr", Arity: 2, Flags: grows | fast, Keys: firstKey, Write: decr,
		Syntax: "key", Summary: "Takes one from a counter, which starts at 0."},
	{Name: "incrby", Arity: 3, Flags: grows | fast, Keys: firstKey, Write: incrby,
		Syntax: "key increment", Summary: "Adds an integer to a counter, which starts at 0."},
	{Name: "decrby", Arity: 3, Flags: grows | fast, Keys: firstKey, Write: decrby,
		Syntax: "key decrement", Summary: "Takes an integer from a counter, which starts at 0."},
}

var errDecrementOverflow = errors.New("ERR decrement would overflow")

func get(v *store.View, args []string, out *reply.Writer) error {
	text, found, err := v.Text(args[1])
	if err != nil {
		return err
	}
	writeOptional(out, text, found)
	return nil
}

func mget(v *store.View, args []string, out *reply.Writer) error {
	type result struct {
		text  string
		found bool
	}
	var size replySize
	results := make([]result, 0, 16)
	for _, name := range args[1:] {
		text, found, _ := v.Text(name) // a key of another kind reads as missing
		results = append(results, result{text, found})
		size.add(text)
	}
	if err := size.open(out, reply.Array, len(results)); err != nil {
		return err
	}
	for _, r := range results {
		writeOptional(out, r.text, r.found)
	}
	return nil
}

func strlen(v *store.View, args []string, out *reply.Writer) error {
	text, _, err := v.Text(args[1])
	if err != nil {
		return err
	}
	out.Int(int64(len(text)))
	return nil
}

type setOptions struct {
	nx, xx, get, keepTTL bool
	compare              comparison
	form                 timeForm // zero without a deadline
	time                 string
}

func parseSetOptions(args []string) (o setOptions, err error) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case is(arg, "nx") && !o.xx && !o.compare.given():
			o.nx = true
		case is(arg, "xx") && !o.nx && !o.compare.given():
			o.xx = true
		case (is(arg, "ifeq") || is(arg, "ifne")) && !o.nx && !o.xx && !o.compare.given() && i+1 < len(args):
			i++
			o.compare = comparison{ifEqual: is(arg, "ifeq"), ifDifferent: is(arg, "ifne"), text: args[i]}
		case is(arg, "get"):
			o.get = true
		case is(arg, "keepttl") && o.form == timeForm{}:
			o.keepTTL = true
		default:
			form, ok := parseTimeForm(arg)
			if i++; !ok || i == len(args) || o.keepTTL || o.form != form && o.form != (timeForm{}) {
				return o, errSyntax
			}
			o.form, o.time = form, args[i]
		}
	}
	return o, nil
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

func set(tx *store.Tx, args []string, out *reply.Writer) error {
	options, err := parseSetOptions(args[3:])
	if err != nil {
		return err
	}
	return setWith(tx, args, args[2], options, out)
}

func getset(tx *store.Tx, args []string, out *reply.Writer) error {
	return setWith(tx, args, args[2], setOptions{get: true}, out)
}

func setex(form timeForm) writeHandler {
	return func(tx *store.Tx, args []string, out *reply.Writer) error {
		return setWith(tx, args, args[3], setOptions{form: form, time: args[2]}, out)
	}
}

func setWith(tx *store.Tx, args []string, text string, o setOptions, out *reply.Writer) (err error) {
	name, deadline := args[1], store.Never
	if o.form != (timeForm{}) {
		if deadline, err = o.form.parse(args[0], o.time, 1, tx.Now()); err != nil {
			return err
		}
	}
	holds, err := o.compare.holds(&tx.View, name)
	if err != nil {
		return err
	}
	refused := !holds || o.nx && tx.Exists(name) || o.xx && !tx.Exists(name)
	switch {
	case o.get:
		err = get(&tx.View, args, out)
	case refused:
		out.Null()
	default:
		out.OK()
	}
	switch {
	case err != nil || refused:
	case o.keepTTL:
		tx.ReplaceText(name, text)
	default:
		tx.SetText(name, text, deadline)
	}
	return err
}

func setnx(tx *store.Tx, args []string, out *reply.Writer) error {
	missing := !tx.Exists(args[1])
	if missing {
		tx.SetText(args[1], args[2], store.Never)
	}
	out.Bool(missing)
	return nil
}

func mset(tx *store.Tx, args []string, out *reply.Writer) error {
	if len(args)%2 == 0 {
		return errArity(args)
	}
	for i := 1; i < len(args); i += 2 {
		tx.SetText(args[i], args[i+1], store.Never)
	}
	out.OK()
	return nil
}

func appendText(tx *store.Tx, args []string, out *reply.Writer) error {
	text, _, err := tx.Text(args[1])
	if err != nil {
		return err
	}
	total := len(text) + len(args[2])
	if total > maxValueBytes {
		return errValueTooLarge
	}
	tx.AppendText(args[1], args[2])
	out.Int(int64(total))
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
	text, found, err := tx.Text(name)
	if err != nil {
		return err
	}
	n, err := increased(text, found, by, errNotInteger)
	if err != nil {
		return err
	}
	var digits [maxIntDigits]byte
	tx.ReplaceText(name, borrow(strconv.AppendInt(digits[:0], n, 10)))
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
