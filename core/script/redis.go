package script

import (
	"strings"

	"holdfast/core/number"
	"holdfast/core/reply"
	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
	"holdfast/core/script/lualib/numeral"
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
	redis := e.Library([]interp.Export{
		{Name: "call", Func: func(c interp.Call) { c.Push(e.call(c, true)) }},
		{Name: "pcall", Func: func(c interp.Call) { c.Push(e.call(c, false)) }},
		{Name: "error_reply", Func: e.errorReply},
		{Name: "status_reply", Func: e.statusReply},
		{Name: "sha1hex", Func: e.sha1hex},
		{Name: "setresp", Func: e.setResp},
		{Name: "log", Func: e.log},
		{Name: "acl_check_cmd", Func: e.checkCommand},
		{Name: "set_repl", Func: e.setReplication},
		{Name: "replicate_commands", Func: func(c interp.Call) { c.Push(lua.True) }},
		// These two do this in Redis too, outside its debugger.
		{Name: "breakpoint", Func: func(c interp.Call) { c.Push(lua.False) }},
		{Name: "debug", Func: func(interp.Call) {}},
	})
	for level, name := range []string{"LOG_DEBUG", "LOG_VERBOSE", "LOG_NOTICE", "LOG_WARNING"} {
		redis.Define(name, lua.Number(level))
	}
	for targets, name := range []string{"REPL_NONE", "REPL_AOF", "REPL_REPLICA", "REPL_ALL"} {
		redis.Define(name, lua.Number(targets))
	}
	redis.Define("REPL_SLAVE", redis.Field("REPL_REPLICA"))
	redis.Define("REDIS_VERSION", lua.String("7.2.0"))
	redis.Define("REDIS_VERSION_NUM", lua.Number(0x07_02_00))
	e.Globals().Define("redis", redis)
}

// call is redis.call, which raises an error reply, and redis.pcall, which returns it.
func (e *engine) call(c interp.Call, raises bool) (result interp.Value) {
	e.answer.Buf, e.answer.Steps = e.answer.Buf[:0], 0
	if refusal := e.takeCommand(c); refusal != "" {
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
func (e *engine) takeCommand(c interp.Call) (refusal string) {
	if len(c.Args) == 0 {
		return "ERR Please specify at least one argument for this redis lib call"
	}
	e.command = e.command[:0]
	for _, v := range c.Args {
		switch v := v.(type) {
		case lua.String:
			e.Spend(4+len(v)/bytesPerStep, 0)
			e.command = append(e.command, string(v))
		case lua.Number:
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

func (e *engine) tableOf(field string, v interp.Value) *lua.Table {
	t := e.NewTable()
	e.RawSet(t, lua.String(field), v)
	return t
}

// errorTable gives a text that is a single word the code ERR.
func (e *engine) errorTable(text string) *lua.Table {
	e.Spend(0, 2*len(text))
	code, message, ok := strings.Cut(numeral.BeforeNUL(text), " ")
	if !ok {
		code, message = "ERR", code
	}
	return e.tableOf("err", lua.String(code+" "+strings.Trim(message, "\r\n")))
}

func (e *engine) refuse(why string) { e.Raise(e.errorTable("ERR " + why)) }

const wrongArguments = "ERR wrong number or type of arguments"

func (e *engine) errorReply(c interp.Call) {
	text, ok := c.Arg(1).(lua.String)
	if !ok || len(c.Args) != 1 {
		text = wrongArguments
	}
	c.Push(e.errorTable(strings.TrimPrefix(string(text), "-")))
}

func (e *engine) statusReply(c interp.Call) {
	if len(c.Args) != 1 || c.Arg(1).Type() != lua.TypeString {
		c.Push(e.errorTable(wrongArguments))
		return
	}
	c.Push(e.tableOf("ok", c.Arg(1)))
}

func (e *engine) sha1hex(c interp.Call) {
	if len(c.Args) != 1 {
		e.refuse("wrong number of arguments")
	}
	text, _ := e.ToText(c.Arg(1))
	e.Spend(commandSteps+len(text)/4, 64)
	c.Push(lua.String(SHA(text)))
}

// integer reads an argument as Redis does here: anything but a number is 0.
func (e *engine) integer(v interp.Value) int64 {
	f, _ := e.ToNumber(v)
	return numeral.Int64(f)
}

func (e *engine) setResp(c interp.Call) {
	if len(c.Args) != 1 {
		e.refuse("redis.setresp() requires one argument.")
	}
	version := e.integer(c.Arg(1))
	if version != 2 && version != 3 {
		e.refuse("RESP version must be 2 or 3.")
	}
	e.resp3 = version == 3
}

func (e *engine) setReplication(c interp.Call) {
	if len(c.Args) != 1 {
		e.refuse("redis.set_repl() requires one argument.")
	}
	switch targets := e.integer(c.Arg(1)); {
	case targets&^replicateAll != 0:
		e.refuse("Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.")
	case targets != replicateAll:
		e.refuse("Holdfast replicates every write, so redis.set_repl() takes only REPL_ALL.")
	}
}

func (e *engine) log(c interp.Call) {
	if len(c.Args) < 2 {
		e.refuse("redis.log() requires two arguments or more.")
	}
	if _, ok := e.ToNumber(c.Arg(1)); !ok {
		e.refuse("First argument must be a number (log level).")
	}
	level := LogLevel(e.integer(c.Arg(1)))
	if level < LogDebug || level > LogWarning {
		e.refuse("Invalid debug level.")
	}
	var message []byte
	for i, v := range c.Args[1:] {
		text, ok := e.ToText(v)
		if ok && i > 0 {
			message = append(message, ' ')
		}
		if message = append(message, text[:min(len(text), maxLogBytes)]...); len(message) >= maxLogBytes {
			message = message[:maxLogBytes]
			break
		}
	}
	e.Spend(commandSteps+len(c.Args), 0)
	if level >= LogNotice {
		e.Spend(logSteps, 0)
	}
	e.host.Log(level, string(message))
}

func (e *engine) checkCommand(c interp.Call) {
	if refusal := e.takeCommand(c); refusal != "" {
		e.Raise(e.errorTable(refusal))
	}
	e.Spend(commandSteps, 0)
	permitted, err := e.host.Permits(e.command)
	if err != nil {
		e.Raise(e.errorTable(err.Error()))
	}
	c.Push(lua.Bool(permitted))
}
