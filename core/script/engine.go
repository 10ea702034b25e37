package script

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"holdfast/core/random"
	"holdfast/core/reply"
	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
	"holdfast/core/script/lualib"
	"holdfast/core/script/lualib/numeral"
)

// A Host is the world as one run of a script sees it. It borrows what it is given.
type Host interface {
	// Call writes a command's reply, and adds its work to out.Steps. Or it returns
	// the error with which the command is refused.
	Call(args []string, out *reply.Writer) error
	// Permits reports whether the script's user may run a command.
	Permits(args []string) (bool, error)
	Chance() *random.Source
	Log(level LogLevel, message string)
}

// replyStepsPerStep converts between the budget's steps and the shorter ones of reply.Writer.
const replyStepsPerStep = 4

// An engine is a Machine with Redis's globals. It serves one run after another.
type engine struct {
	*interp.Machine
	resetLibraries func()
	keys, argv     *lua.Table

	// These last for one run.
	host    Host
	resp3   bool // redis.setresp(3) is in force
	command []string
	answer  reply.Writer
}

var engines = sync.Pool{New: func() any { return newEngine() }}

func newEngine() *engine {
	e := new(engine)
	interp.New(func(m *interp.Machine) {
		e.Machine = m
		e.resetLibraries = lualib.Open(m, func() *random.Source { return e.host.Chance() })
		e.openRedis()
		m.Globals().Metatable = m.Library([]interp.Export{{Name: "__index", Func: failMissingGlobal}})
	})
	// These two come after the sealing, since a script may change them.
	e.keys, e.argv = e.NewTable(), e.NewTable()
	e.Globals().Define("KEYS", e.keys)
	e.Globals().Define("ARGV", e.argv)
	return e
}

func failMissingGlobal(c interp.Call) {
	name, ok := c.ToText(c.Arg(2))
	if !ok {
		c.Fail("Second argument to luaProtectedTableError must be a string or number")
	}
	c.Fail("Script attempted to access nonexistent global variable '%s'", name)
}

// Run runs a script that has compiled, and adds its work to out.Steps. It
// writes the reply; or it returns an error, and what it has written is void.
func (s *Script) Run(host Host, keys, argv []string, out *reply.Writer) error {
	e := engines.Get().(*engine)
	e.host = host
	failure := e.RunWithin(cmp.Or(out.LimitBytes, interp.MaxBytes), func() {
		e.fill(e.keys, keys)
		e.fill(e.argv, argv)
		e.writeReply(out, e.CallHandled(e.Load(s.program), asErrorReply), 0)
	})
	out.Steps += replyStepsPerStep * e.Steps()
	e.forget()
	engines.Put(e) // not after a panic
	if failure != nil {
		return s.describe(failure)
	}
	return nil
}

func (e *engine) fill(t *lua.Table, texts []string) {
	for _, text := range texts {
		t.Append(e, lua.String(text))
	}
}

func (e *engine) forget() {
	const keptArgs, keptBytes = 64, 64 << 10
	e.resetLibraries()
	e.keys.Reset()
	e.argv.Reset()
	e.host, e.resp3 = nil, false
	if cap(e.command) > keptArgs {
		e.command = nil
	}
	clear(e.command[:cap(e.command)])
	if cap(e.answer.Buf) > keptBytes {
		e.answer.Buf = nil
	}
}

// asErrorReply returns the text of the reply for an error that the script has not caught.
func asErrorReply(m *interp.Machine, raised interp.Value) interp.Value {
	t, isTable := raised.(*lua.Table)
	if !isTable {
		text, _ := m.ToText(m.Show(raised))
		return lua.String("ERR " + text)
	}
	if text, ok := m.ToText(m.Index(t, lua.String("err"))); ok {
		return lua.String(text)
	}
	return lua.String("ERR unknown error")
}

func (s *Script) describe(f *interp.Failure) error {
	text := "ERR unknown error"
	if f.Budget != nil {
		text = "ERR " + f.Budget.Error()
	} else if raised, ok := f.Value.(lua.String); ok {
		text = numeral.BeforeNUL(string(raised))
	}
	if f.Chunk != "" {
		text = fmt.Sprintf("%s script: %s, on %s:%d.", text, s.SHA, f.Chunk, f.Line)
	}
	return errors.New(oneLine(text))
}

var lineBreaks = strings.NewReplacer("\r", " ", "\n", " ")

// oneLine makes text fit for a status or an error.
func oneLine(text string) string { return lineBreaks.Replace(numeral.BeforeNUL(text)) }
