package core

import (
	"errors"
	"strings"

	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/script"
	"holdfast/core/script/cache"
	"holdfast/core/store"
	"holdfast/core/wire"
)

// A scriptHandler is given a run that has not begun.
type scriptHandler = func(r *scriptRun, args []string, out *reply.Writer) error

const (
	scriptingGroup = "scripting"
	scriptSyntax   = "numkeys [key [key ...]] [arg [arg ...]]"
)

var scriptKeys = command.Keys{CountAt: 2}

var scriptCommands = []spec{
	{Name: "eval", Arity: -3, Keys: scriptKeys, Script: evalSource,
		Syntax: "script " + scriptSyntax, Summary: "Runs a Lua script as one atomic step, and makes it known to every node."},
	{Name: "evalsha", Arity: -3, Keys: scriptKeys, Script: evalSHA,
		Syntax: "sha1 " + scriptSyntax, Summary: "Runs a script that is known."},
	{Name: "eval_ro", Arity: -3, Flags: command.ReadOnly, Keys: scriptKeys, Script: evalSource,
		Syntax: "script " + scriptSyntax, Summary: "Runs a script that may only read, and makes it known."},
	{Name: "evalsha_ro", Arity: -3, Flags: command.ReadOnly, Keys: scriptKeys, Script: evalSHA,
		Syntax: "sha1 " + scriptSyntax, Summary: "Runs a known script that may only read."},
	{Name: "script", Arity: -2, Summary: "Manages the scripts that the cluster knows.", Subcommands: []spec{
		{Name: "exists", Arity: -3, Read: scriptsExist,
			Syntax: "sha1 [sha1 ...]", Summary: "Tells for each script whether it is known."},
		{Name: "flush", Arity: -2, Write: flushScripts,
			Syntax: "[ASYNC|SYNC]", Summary: "Makes every node forget all scripts."},
		{Name: "kill", Arity: 2, Read: killScript,
			Summary: "Answers NOTBUSY: a script ends within its budget, before the next command runs."},
		{Name: "load", Arity: 3, Write: loadScript,
			Syntax: "script", Summary: "Makes a script known to every node, and returns its SHA-1."},
	}},
}

var (
	errNoScript         = errors.New("NOSCRIPT No matching script. Please use EVAL.")
	errNotBusy          = errors.New("NOTBUSY No scripts in execution right now.")
	errNegativeKeyCount = errors.New("ERR Number of keys can't be negative")
	errFlushMode        = errors.New("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	errDeclaredWrites   = errors.New("ERR Can not execute a script with write flag using *_ro command.")
	errWantsLog         = errors.New("ERR internal error: a new script must go through the log")
)

// WantsLog reports whether the first of the replies, given outside the log,
// asks that its command be sent again as a write. EVAL_RO does for a new script.
func WantsLog(replies []byte) bool {
	if len(replies) == 0 || reply.Kind(replies[0]) != reply.Error {
		return false
	}
	in := wire.NewReader(replies)
	return string(reply.Next(&in).Text) == errWantsLog.Error()
}

// splitKeys divides the arguments of EVAL and its kin.
func splitKeys(args []string) (keys, argv []string, err error) {
	count, err := parseInt(args[2])
	switch rest := args[3:]; {
	case err != nil:
		return nil, nil, err
	case count < 0:
		return nil, nil, errNegativeKeyCount
	case count > int64(len(rest)):
		return nil, nil, errTooManyKeys
	default:
		return rest[:count], rest[count:], nil
	}
}

func evalSource(r *scriptRun, args []string, out *reply.Writer) error {
	keys, argv, err := splitKeys(args)
	if err != nil {
		return err
	}
	s := r.view.Script(script.SHA(args[1]))
	if s == nil {
		if r.tx == nil {
			return errWantsLog
		}
		if s, err = compileScript(args[1], out); err != nil {
			return err
		}
		if r.tx.Afford(cache.BytesOf(s)) == nil { // else it only runs, since it may release a lock
			r.tx.PutScript(s, cache.Evaluated)
		}
	}
	return r.run(s, keys, argv, out)
}

func evalSHA(r *scriptRun, args []string, out *reply.Writer) error {
	const shaBytes = 40
	if len(args[1]) != shaBytes {
		return errNoScript
	}
	keys, argv, err := splitKeys(args)
	if err != nil {
		return err
	}
	s := r.view.Script(strings.ToLower(args[1]))
	if s == nil {
		return errNoScript
	}
	return r.run(s, keys, argv, out)
}

func compileScript(source string, out *reply.Writer) (*script.Script, error) {
	s, err := script.New(source)
	if err == nil {
		out.Steps += s.CompileSteps()
		_, err = s.Compile()
	}
	return s, err
}

func loadScript(tx *store.Tx, args []string, out *reply.Writer) (err error) {
	s := tx.Script(script.SHA(args[2]))
	if s == nil {
		if s, err = compileScript(args[2], out); err != nil {
			return err
		}
		if err := tx.Afford(cache.BytesOf(s)); err != nil {
			return err
		}
	}
	tx.PutScript(s, cache.Loaded)
	out.BulkString(s.SHA)
	return nil
}

func scriptsExist(v *store.View, args []string, out *reply.Writer) error {
	out.Array(len(args) - 2)
	for _, sha := range args[2:] {
		out.Bool(v.Script(strings.ToLower(sha)) != nil)
	}
	return nil
}

func flushScripts(tx *store.Tx, args []string, out *reply.Writer) error {
	if !isFlushMode(args[2:]) {
		return errFlushMode
	}
	tx.FlushScripts()
	out.OK()
	return nil
}

func killScript(*store.View, []string, *reply.Writer) error { return errNotBusy }
