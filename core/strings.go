package core

import (
	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

var keysAndValues = command.Keys{First: 1, Last: -1, Step: 2}

var stringCommands = []spec{
	{Name: "get", Arity: 2, Flags: fast, Keys: firstKey, Read: get,
		Syntax: "key", Summary: "Gives a key's string, or nil."},
	{Name: "mget", Arity: -2, Flags: fast, Keys: onlyKeys, Read: mget,
		Syntax: "key [key ...]", Summary: "Gives the string of each key, or nil where it has none."},
	{Name: "strlen", Arity: 2, Flags: fast, Keys: firstKey, Read: strlen,
		Syntax: "key", Summary: "Gives the length of a string, in bytes."},
	{Name: "set", Arity: -3, Flags: grows, Keys: firstKey, Write: set, Growth: setGrowth,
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
	{Name: "mset", Arity: -3, Flags: grows, Keys: keysAndValues, Write: mset,
		Syntax: "key value [key value ...]", Summary: "Stores several strings in one step."},
	{Name: "msetnx", Arity: -3, Flags: grows, Keys: keysAndValues, Write: msetnx,
		Syntax: "key value [key value ...]", Summary: "Stores several strings in one step, unless any of the keys exists."},
	{Name: "getdel", Arity: 2, Flags: fast, Keys: firstKey, Write: getdel,
		Syntax: "key", Summary: "Removes a key, and gives the string that it held."},
	{Name: "getex", Arity: -2, Flags: fast, Keys: firstKey, Write: getex,
		Syntax:  "key [EX seconds|PX milliseconds|EXAT unix-time-seconds|PXAT unix-time-milliseconds|PERSIST]",
		Summary: "Gives a key's string, and sets or takes away its time to live."},
}

func get(v *store.View, args []string, out *reply.Writer) error {
	text, found, err := v.Text(args[1])
	if err != nil {
		return err
	}
	writeText(out, &text, found)
	return nil
}

func writeText(out *reply.Writer, text *value.TextView, found bool) {
	if found {
		writeTextRange(out, text, 0, text.Len())
	} else {
		out.Null()
	}
}

func writeTextRange(out *reply.Writer, text *value.TextView, from, to int) {
	out.OpenBulk(to - from)
	out.Buf = text.AppendRange(out.Buf, from, to)
}

func getdel(tx *store.Tx, args []string, out *reply.Writer) error {
	err := get(&tx.View, args, out)
	if err == nil {
		deleteKey(tx, args[1])
	}
	return err
}

func getex(tx *store.Tx, args []string, out *reply.Writer) error {
	var expiry expiryOption
	var persists bool
	for rest := args[2:]; len(rest) > 0; {
		switch {
		case is(rest[0], "persist") && !expiry.given():
			persists, rest = true, rest[1:]
		case !persists && expiry.take(rest):
			rest = rest[2:]
		default:
			return errSyntax
		}
	}
	name := args[1]
	if err := get(&tx.View, args, out); err != nil || !tx.Exists(name) {
		return err
	}
	switch deadline, err := expiry.deadline(args[0], tx.Now()); {
	case err != nil:
		return err
	case persists:
		clearDeadline(tx, name)
	case expiry.given():
		setDeadline(tx, name, deadline)
	}
	return nil
}

func mget(v *store.View, args []string, out *reply.Writer) error {
	type result struct {
		text  value.TextView
		found bool
	}
	var size replySize
	results := make([]result, 0, 16)
	for _, name := range args[1:] {
		text, found, _ := v.Text(name) // a key of another kind reads as missing
		results = append(results, result{text, found})
		size.bytes += replyElementBytes + text.Len()
	}
	if err := size.open(out, reply.Array, len(results)); err != nil {
		return err
	}
	for _, r := range results {
		writeText(out, &r.text, r.found)
	}
	return nil
}

func strlen(v *store.View, args []string, out *reply.Writer) error {
	text, _, err := v.Text(args[1])
	if err != nil {
		return err
	}
	out.Int(int64(text.Len()))
	return nil
}

type setOptions struct {
	nx, xx, get, keepTTL bool
	compare              comparison
	expiry               expiryOption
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
		case is(arg, "keepttl") && !o.expiry.given():
			o.keepTTL = true
		case !o.keepTTL && o.expiry.take(args[i:]):
			i++
		default:
			return o, errSyntax
		}
	}
	return o, nil
}

func set(tx *store.Tx, args []string, out *reply.Writer) error {
	options, err := parseSetOptions(args[3:])
	if err != nil {
		return err
	}
	return setWith(tx, args, args[2], options, out)
}

// setGrowth lets the same value get a new deadline.
func setGrowth(s *State, args []string) growth {
	same, _ := comparison{ifEqual: true, text: args[2]}.holds(&s.tx.View, args[1])
	return growsUnless(same && len(args) > 3)
}

func getset(tx *store.Tx, args []string, out *reply.Writer) error {
	return setWith(tx, args, args[2], setOptions{get: true}, out)
}

func setex(form timeForm) writeHandler {
	return func(tx *store.Tx, args []string, out *reply.Writer) error {
		return setWith(tx, args, args[3], setOptions{expiry: expiryOption{form, args[2]}}, out)
	}
}

func setWith(tx *store.Tx, args []string, text string, o setOptions, out *reply.Writer) error {
	name := args[1]
	deadline, err := o.expiry.deadline(args[0], tx.Now())
	if err != nil {
		return err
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
		return err
	case o.keepTTL:
		tx.ReplaceText(name, text)
	default:
		tx.SetText(name, text, deadline)
	}
	tx.Notify(store.StringEvent, "set", name)
	if o.expiry.given() {
		tx.Notify(store.GenericEvent, "expire", name)
	}
	return nil
}

func setnx(tx *store.Tx, args []string, out *reply.Writer) error {
	missing := !tx.Exists(args[1])
	if missing {
		setPairs(tx, args[1:])
	}
	out.Bool(missing)
	return nil
}

func mset(tx *store.Tx, args []string, out *reply.Writer) error {
	if len(args)%2 == 0 {
		return errArity(args)
	}
	setPairs(tx, args[1:])
	out.OK()
	return nil
}

func msetnx(tx *store.Tx, args []string, out *reply.Writer) error {
	if len(args)%2 == 0 {
		return errArity(args)
	}
	missing := true
	for i := 1; i < len(args) && missing; i += 2 {
		missing = !tx.Exists(args[i])
	}
	if missing {
		setPairs(tx, args[1:])
	}
	out.Bool(missing)
	return nil
}

func setPairs(tx *store.Tx, namesAndTexts []string) {
	for i := 0; i < len(namesAndTexts); i += 2 {
		tx.SetText(namesAndTexts[i], namesAndTexts[i+1], store.Never)
		tx.Notify(store.StringEvent, "set", namesAndTexts[i])
	}
}
