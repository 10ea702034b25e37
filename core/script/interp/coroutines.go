package interp

import (
	"iter"

	"holdfast/core/script/lua"
)

// A coroutine has a thread, and a goroutine that runs only while its resumer waits.
type coroutine struct {
	thread thread // while another runs
	status string
	passed []Value // by the last resume, yield or return
	failed bool
	nested int // the Machine's, when it was resumed

	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	stop   func()
}

const (
	suspended = "suspended"
	running   = "running"
	resuming  = "normal"
	dead      = "dead"
)

func (*coroutine) Type() lua.Type { return lua.TypeThread }

func (m *Machine) openCoroutines() {
	m.globals.Define("coroutine", m.Library([]Export{
		{"create", func(c Call) { c.Push(newCoroutine(c)) }},
		{"resume", resume},
		{"running", runningCoroutine},
		{"status", func(c Call) { c.Push(lua.String(c.coroutineArgument().status)) }},
		{"wrap", wrap},
		{"yield", yield},
	}))
}

func (c Call) coroutineArgument() *coroutine {
	co, ok := c.Arg(1).(*coroutine)
	if !ok {
		c.FailArgument(1, "coroutine expected")
	}
	return co
}

func newCoroutine(c Call) *coroutine {
	m := c.Machine
	body, _ := c.Arg(1).(*function)
	if body == nil || body.native != nil {
		c.FailArgument(1, "Lua function expected")
	}
	m.Spend(errorSteps, coroutineBytes)
	co := &coroutine{status: suspended}
	co.thread.coroutine = co
	co.resume, co.stop = iter.Pull(func(yield func(struct{}) bool) {
		co.yield = yield
		defer func() {
			co.status = dead
			if cause := recover(); cause == unwinding {
				co.failed = true
			} else if cause != nil {
				panic(cause)
			}
		}()
		m.pushAll(co.passed)
		m.call(body, 0, origin{})
		co.passed = m.stack
	})
	m.coroutines = append(m.coroutines, co)
	return co
}

// switchTo runs a coroutine until it yields or ends, and returns what it passed, or its error.
func (m *Machine) switchTo(co *coroutine, args []Value) (passed []Value, raised Value) {
	if co.status != suspended {
		return nil, lua.String("cannot resume " + co.status + " coroutine")
	}
	m.step(switchSteps)
	nested, resumer := m.nested, m.thread
	m.nest()
	resumer.setStatus(resuming)
	m.thread, co.status, co.passed, co.nested = co.thread, running, args, m.nested
	co.resume()
	m.thread, co.thread, m.nested = resumer, m.thread, nested
	resumer.setStatus(running)
	if co.failed {
		return nil, m.caught()
	}
	return co.passed, nil
}

func (t *thread) setStatus(status string) {
	if t.coroutine != nil {
		t.coroutine.status = status
	}
}

func resume(c Call) {
	passed, raised := c.switchTo(c.coroutineArgument(), c.Args[1:])
	if c.Push(lua.Bool(raised == nil)); raised != nil {
		c.Push(raised)
	}
	c.pushAll(passed)
}

func wrap(c Call) {
	co := newCoroutine(c)
	c.Push(c.Function("?", func(c Call) {
		passed, raised := c.switchTo(co, c.Args)
		if raised != nil {
			raise(Call{Machine: c.Machine, Args: []Value{raised}})
		}
		c.pushAll(passed)
	}))
}

func yield(c Call) {
	co := c.coroutine
	if co == nil || co.nested != c.nested {
		c.raiseText(0, "attempt to yield across metamethod/C-call boundary")
	}
	co.status, co.passed = suspended, c.Args
	if !co.yield(struct{}{}) {
		panic(unwinding) // the run is over
	}
	c.pushAll(co.passed)
}

func runningCoroutine(c Call) {
	if c.coroutine == nil {
		c.Push(lua.Nil)
	} else {
		c.Push(c.coroutine)
	}
}
