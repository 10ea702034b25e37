package script

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"holdfast/core/number"
	"holdfast/core/reply"
	"holdfast/core/script/interp"
	"holdfast/core/script/lualib/numeral"
	"holdfast/core/script/tables"
	"holdfast/core/wire"
)

// A LogLevel is the first argument of redis.log.
type LogLevel int

// The levels, with Redis's numbers.
const (
	LogDebug LogLevel = iota
	LogVerbose
	LogNotice
	LogWarning
)

const (
	replicateAll = 3 // to the disk and to the other nodes
	commandSteps = 40
	logSteps     = 10_000
	maxLogBytes  = 1024 // of one message, as in Redis
	bytesPerStep = 16   // that a command or a hash is given
)

func (e *engine) openRedis() {
	redis := tables.New(e, 0)
	define := func(name string, native func(interp.Args) interp.Value) {
		e.Define(redis, name, func(m *interp.Machine, args interp.Args) {
			if result := native(args); result != nil {
				m.Push(result)
			}
		})
	}
	define("call", func(args interp.Args) interp.Value { return e.call(args, true) })
	define("pcall", func(args interp.Args) interp.Value { return e.call(args, false) })
	define("error_reply", e.errorReply)
	define("status_reply", e.statusReply)
	define("sha1hex", e.sha1hex)
	define("setresp", e.setResp)
	define("log", e.log)
	define("acl_check_cmd", e.checkCommand)
	define("set_repl", e.setReplication)
	define("replicate_commands", func(interp.Args) interp.Value { return lua.LTrue })
	// These two do this in Redis too, outside its debugger.
	define("breakpoint", func(interp.Args) interp.Value { return lua.LFalse })
	define("debug", func(interp.Args) interp.Value { return nil })
	for level, name := range []string{"LOG_DEBUG", "LOG_VERBOSE", "LOG_NOTICE", "LOG_WARNING"} {
		redis.RawSetString(name, lua.LNumber(level))
	}
	for targets, name := range []string{"REPL_NONE", "REPL_AOF", "REPL_REPLICA", "REPL_ALL"} {
		redis.RawSetString(name, lua.LNumber(targets))
	}
	redis.RawSetString("REPL_SLAVE", redis.RawGetString("REPL_REPLICA"))
	redis.RawSetString("REDIS_VERSION", lua.LString("7.2.0"))
	redis.RawSetString("REDIS_VERSION_NUM", lua.LNumber(0x07_02_00))
	e.Globals().RawSetString("redis", redis)
}

// call is redis.call, which raises an error reply, and redis.pcall, which returns it.
func (e *engine) call(args interp.Args, raises bool) (result interp.Value) {
	e.answer.Buf, e.answer.Steps = e.answer.Buf[:0], 0
	if refusal := e.takeCommand(args); refusal != "" {
		result = e.errorTable(refusal)
	} else if err := e.host.Call(e.command, &e.answer); err != nil {
		result = e.errorTable(err.Error())
	} else {
		e.Spend(commandSteps+e.answer.Steps/replyStepsPerStep, 0)
		in := wire.NewReader(e.answer.Buf)
		if result = e.readReply(&in); reply.Kind(e.answer.Buf[0]) != reply.Error {
			return result
		}
	}
	if raises {
		e.Raise(result)
	}
	return result
}

// takeCommand makes e.command of the arguments, or says why it cannot.
func (e *engine) takeCommand(args interp.Args) (refusal string) {
	if len(args.Values) == 0 {
		return "ERR Please specify at least one argument for this redis lib call"
	}
	e.command = e.command[:0]
	for _, v := range args.Values {
		switch v := v.(type) {
		case lua.LString:
			e.Spend(4+len(v)/bytesPerStep, 0)
			e.command = append(e.command, string(v))
		case lua.LNumber:
			e.Spend(16, 0)
			e.command = append(e.command, formatExactly(float64(v)))
		default:
			return "ERR Lua redis lib command arguments must be strings or integers"
		}
	}
	return ""
}

// formatExactly differs from tostring, which keeps 14 digits.
func formatExactly(f float64) string {
	var digits [32]byte
	return string(number.AppendDouble(digits[:0], f))
}

func (e *engine) tableOf(field string, v interp.Value) *lua.LTable {
	t := tables.New(e, 0)
	e.RawSet(t, lua.LString(field), v)
	return t
}

// errorTable gives a text that is a single word the code ERR.
func (e *engine) errorTable(text string) *lua.LTable {
	e.Spend(0, 2*len(text))
	code, message, ok := strings.Cut(numeral.BeforeNUL(text), " ")
	if !ok {
		code, message = "ERR", code
	}
	return e.tableOf("err", lua.LString(code+" "+strings.Trim(message, "\r\n")))
}

func (e *engine) refuse(why string) { e.Raise(e.errorTable("ERR " + why)) }

const wrongArguments = "ERR wrong number or type of arguments"

func (e *engine) errorReply(args interp.Args) interp.Value {
	text, ok := args.Get(1).(lua.LString)
	if !ok || len(args.Values) != 1 {
		text = wrongArguments
	}
	return e.errorTable(strings.TrimPrefix(string(text), "-"))
}

func (e *engine) statusReply(args interp.Args) interp.Value {
	if len(args.Values) != 1 || args.Get(1).Type() != lua.LTString {
		return e.errorTable(wrongArguments)
	}
	return e.tableOf("ok", args.Get(1))
}

func (e *engine) sha1hex(args interp.Args) interp.Value {
	if len(args.Values) != 1 {
		e.refuse("wrong number of arguments")
	}
	text, _ := e.ToText(args.Get(1))
	e.Spend(commandSteps+len(text)/4, 64)
	return lua.LString(SHA(text))
}

// integer reads an argument as Redis does here: anything but a number is 0.
func (e *engine) integer(v interp.Value) int64 {
	f, _ := e.ToNumber(v)
	return numeral.Int64(f)
}

func (e *engine) setResp(args interp.Args) interp.Value {
	if len(args.Values) != 1 {
		e.refuse("redis.setresp() requires one argument.")
	}
	version := e.integer(args.Get(1))
	if version != 2 && version != 3 {
		e.refuse("RESP version must be 2 or 3.")
	}
	e.resp3 = version == 3
	return nil
}

func (e *engine) setReplication(args interp.Args) interp.Value {
	if len(args.Values) != 1 {
		e.refuse("redis.set_repl() requires one argument.")
	}
	switch targets := e.integer(args.Get(1)); {
	case targets&^replicateAll != 0:
		e.refuse("Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.")
	case targets != replicateAll:
		e.refuse("Holdfast replicates every write, so redis.set_repl() takes only REPL_ALL.")
	}
	return nil
}

func (e *engine) log(args interp.Args) interp.Value {
	if len(args.Values) < 2 {
		e.refuse("redis.log() requires two arguments or more.")
	}
	if _, ok := e.ToNumber(args.Get(1)); !ok {
		e.refuse("First argument must be a number (log level).")
	}
	level := LogLevel(e.integer(args.Get(1)))
	if level < LogDebug || level > LogWarning {
		e.refuse("Invalid debug level.")
	}
	var message []byte
	for i, v := range args.Values[1:] {
		text, ok := e.ToText(v)
		if ok && i > 0 {
			message = append(message, ' ')
		}
		if message = append(message, text[:min(len(text), maxLogBytes)]...); len(message) >= maxLogBytes {
			message = message[:maxLogBytes]
			break
		}
	}
	e.Spend(commandSteps+len(args.Values), 0)
	if level >= LogNotice {
		e.Spend(logSteps, 0)
	}
	e.host.Log(level, string(message))
	return nil
}

func (e *engine) checkCommand(args interp.Args) interp.Value {
	if refusal := e.takeCommand(args); refusal != "" {
		e.Raise(e.errorTable(refusal))
	}
	e.Spend(commandSteps, 0)
	permitted, err := e.host.Permits(e.command)
	if err != nil {
		e.Raise(e.errorTable(err.Error()))
	}
	return lua.LBool(permitted)
}
