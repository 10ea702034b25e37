package interp

import (
	"holdfast/core/script/lua"
)

// A Value is any of Lua's.
type Value = lua.Value

// A Machine runs one program at a time.
type Machine struct {
	thread // the one that is running

	globals    *lua.Table
	stringMeta *lua.Table

	// These last for one run.
	stepsLeft, bytesLeft, maxBytes int
	nested                         int // see maxNested
	failure                        Failure
	coroutines                     []*coroutine
	addresses                      map[Value]int // what tostring has shown
	joined                         []byte        // the last long result of "..", with room to grow
}

// A thread is the calls under way in the main program or in a coroutine.
type thread struct {
	frame
	callers   []frame
	stack     []Value
	depth     int // see maxDepth
	paidBytes int // for the largest that the two stacks have been
	coroutine *coroutine
}

// A frame is a call under way.
type frame struct {
	function *function // nil for Go code that calls Lua
	base     int       // of its variables on the stack
	varargs  int       // how many lie below base
	line     int
	isTail   bool
}

// New returns a Machine with the base library and coroutines. Open adds to the
// globals, of which string also has the methods of strings. After that all are read-only.
func New(open func(m *Machine)) *Machine {
	m := &Machine{globals: new(lua.Table), stringMeta: new(lua.Table), stepsLeft: MaxSteps, bytesLeft: MaxBytes}
	m.openBase()
	m.openCoroutines()
	open(m)
	m.stringMeta.Define("__index", m.globals.Field("string"))
	m.globals.Seal()
	m.stringMeta.Seal()
	return m
}

// Globals returns the table of global variables.
func (m *Machine) Globals() *lua.Table { return m.globals }

// keptValues bounds the room that one run leaves behind.
const keptValues = 128

// Run gives body a new budget, and returns why it failed, or nil. Only inside
// body may the Machine's other methods be used, and the values that they return.
func (m *Machine) Run(body func()) *Failure { return m.RunWithin(MaxBytes, body) }

// RunWithin is Run with a budget of memory that may be lower than MaxBytes.
func (m *Machine) RunWithin(maxBytes int, body func()) *Failure {
	m.maxBytes = min(maxBytes, MaxBytes)
	m.stepsLeft, m.bytesLeft = MaxSteps, m.maxBytes
	defer m.forget()
	if m.try(body) {
		return nil
	}
	return new(m.failure)
}

func (m *Machine) forget() {
	for _, c := range m.coroutines {
		c.stop()
	}
	m.thread = thread{stack: emptied(m.stack), callers: emptied(m.callers)}
	m.nested, m.failure, m.coroutines, m.addresses, m.joined = 0, Failure{}, nil, nil, nil
}

func emptied[T any](s []T) []T {
	if cap(s) > keptValues {
		return nil
	}
	clear(s[:cap(s)])
	return s[:0]
}

// Push adds a result of a Func.
func (m *Machine) Push(v Value) { m.stack = append(m.stack, v) }

func (m *Machine) pushAll(values []Value) {
	m.step(len(values))
	m.stack = append(m.stack, values...)
}

// setTop drops values, or adds nils.
func (m *Machine) setTop(top int) {
	for len(m.stack) < top {
		m.Push(lua.Nil)
	}
	m.stack = m.stack[:top]
}

// moveDown makes the values from start on begin at base.
func (m *Machine) moveDown(base, start int) {
	m.step((len(m.stack) - start) / 4)
	m.stack = append(m.stack[:base], m.stack[start:]...)
}

// first drops the values from base on, and returns the first of them.
func (m *Machine) first(base int) Value {
	if len(m.stack) == base {
		return lua.Nil
	}
	v := m.stack[base]
	m.stack = m.stack[:base]
	return v
}
