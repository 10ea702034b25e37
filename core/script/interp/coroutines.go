package interp

import (
	"iter"

	lua "github.com/yuin/gopher-lua"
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

func (*coroutine) String() string       { return "thread" }
func (*coroutine) Type() lua.LValueType { return lua.LTThread }

func (m *Machine) openCoroutines() {
	library := m.state.NewTable()
	m.Define(library, "create", func(m *Machine, a Args) { m.Push(m.newCoroutine(a)) })
	m.Define(library, "resume", resume)
	m.Define(library, "running", runningCoroutine)
	m.Define(library, "status", func(m *Machine, a Args) { m.Push(lua.LString(a.coroutine().status)) })
	m.Define(library, "wrap", wrap)
	m.Define(library, "yield", yield)
	m.globals.RawSetString("coroutine", library)
}

func (a Args) coroutine() *coroutine {
	c, ok := a.Get(1).(*coroutine)
	if !ok {
		a.fail(1, "coroutine expected")
	}
	return c
}

func (m *Machine) newCoroutine(a Args) *coroutine {
	var f *function
	body := a.Get(1)
	if body.Type() == lua.LTFunction {
		_, f = m.callable(body, 0, origin{})
	}
	if f == nil || f.native != nil {
		a.fail(1, "Lua function expected")
	}
	m.Spend(errorSteps, coroutineBytes)
	c := &coroutine{status: suspended}
	c.thread.coroutine = c
	c.resume, c.stop = iter.Pull(func(yield func(struct{}) bool) {
		c.yield = yield
		defer func() {
			c.status = dead
			if cause := recover(); cause == unwinding {
				c.failed = true
			} else if cause != nil {
				panic(cause)
			}
		}()
		m.pushAll(c.passed)
		m.call(body, 0, origin{})
		c.passed = m.stack
	})
	m.coroutines = append(m.coroutines, c)
	return c
}

// switchTo runs a coroutine until it yields or ends, and returns what it passed, or its error.
func (m *Machine) switchTo(c *coroutine, args []Value) (passed []Value, raised Value) {
	if c.status != suspended {
		return nil, lua.LString("cannot resume " + c.status + " coroutine")
	}
	m.step(switchSteps)
	nested, resumer := m.nested, m.thread
	m.nest()
	resumer.setStatus(resuming)
	m.thread, c.status, c.passed, c.nested = c.thread, running, args, m.nested
	c.resume()
	m.thread, c.thread, m.nested = resumer, m.thread, nested
	resumer.setStatus(running)
	if c.failed {
		return nil, m.caught()
	}
	return c.passed, nil
}

func (t *thread) setStatus(status string) {
	if t.coroutine != nil {
		t.coroutine.status = status
	}
}

func resume(m *Machine, a Args) {
	passed, raised := m.switchTo(a.coroutine(), a.Values[1:])
	if m.Push(lua.LBool(raised == nil)); raised != nil {
		m.Push(raised)
	}
	m.pushAll(passed)
}

func wrap(m *Machine, a Args) {
	c := m.newCoroutine(a)
	m.Push(m.valueOf(&function{native: func(m *Machine, a Args) {
		passed, raised := m.switchTo(c, a.Values)
		if raised != nil {
			raise(m, Args{m: m, Values: []Value{raised}})
		}
		m.pushAll(passed)
	}}))
}

func yield(m *Machine, a Args) {
	c := m.coroutine
	if c == nil || c.nested != m.nested {
		m.raiseText(0, "attempt to yield across metamethod/C-call boundary")
	}
	m.checkRoom(0)
	c.status, c.passed = suspended, a.Values
	if !c.yield(struct{}{}) {
		panic(unwinding) // the run is over
	}
	m.pushAll(c.passed)
}

func runningCoroutine(m *Machine, _ Args) {
	if m.coroutine == nil {
		m.Push(lua.LNil)
	} else {
		m.Push(m.coroutine)
	}
}
