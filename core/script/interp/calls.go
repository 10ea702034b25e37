package interp

import (
	"slices"

	"holdfast/core/script/lua"
)

// A function is written in Lua, or is a Func.
type function struct {
	*prototype
	cells  []*cell
	native Func
	name   string // of a Func
}

func (*function) Type() lua.Type { return lua.TypeFunction }

// A cell holds a variable that a closure uses. It takes the variable's place on the stack.
type cell struct{ Value }

func (m *Machine) charged(f *function) Value {
	m.Spend(callSteps, functionBytes)
	return f
}

// Load returns the function that runs a program.
func (m *Machine) Load(p *Program) Value { return m.charged(&function{prototype: p.main}) }

// Call calls a value, and returns its first result.
func (m *Machine) Call(callee Value, args ...Value) Value {
	base := len(m.stack)
	m.stack = append(m.stack, args...)
	m.callNested(callee, base)
	return m.first(base)
}

// callNested is call for all but a call expression. No coroutine yields across it.
func (m *Machine) callNested(callee Value, base int) {
	m.nest()
	m.depth += nestedDepth
	m.call(callee, base, origin{})
	m.depth -= nestedDepth
	m.nested--
}

func (m *Machine) nest() {
	if m.nested++; m.nested >= maxNested {
		m.Fail("C stack overflow")
	}
}

// callAsGo is callNested for a function in Go, which counts as a level in errors.
func (m *Machine) callAsGo(callee Value, base int) {
	m.enter(frame{})
	m.callNested(callee, base)
	m.leave()
}

func (m *Machine) enter(f frame) { m.callers, m.frame = append(m.callers, m.frame), f }

func (m *Machine) leave() {
	last := len(m.callers) - 1
	m.callers, m.frame = m.callers[:last], m.callers[last]
}

// call replaces the arguments, which are the values from base on, with the results.
func (m *Machine) call(callee Value, base int, from origin) {
	m.step(callSteps)
	f := m.callable(callee, base, from)
	if f.native == nil {
		m.callLua(f, base)
		return
	}
	end := len(m.stack)
	m.step(nativeSteps)
	m.Descend(0)
	f.native(Call{m, m.stack[base:end:end], f.name})
	m.Descend(0) // for the results
	m.moveDown(base, end)
}

// callable finds what a call runs, which may be a metamethod.
func (m *Machine) callable(callee Value, base int, from origin) *function {
	f, ok := callee.(*function)
	if !ok {
		if f, ok = m.metamethod(callee, "__call").(*function); !ok {
			m.failType("call", callee, from)
		}
		m.step(len(m.stack) - base)
		m.stack = slices.Insert(m.stack, base, callee)
	}
	return f
}

func (m *Machine) callLua(f *function, base int) {
	depth := m.depth
	for isTail := false; ; isTail = true {
		m.depth = depth + f.depth
		m.checkRoom(f.prototype)
		m.enter(frame{function: f, base: base, line: f.line, isTail: isTail})
		m.takeArguments(f.prototype)
		flow := f.body.run(m)
		results := m.base + f.slots
		if flow == tailCalled {
			f, results = m.stack[results].(*function), results+1
		}
		m.moveDown(base, results)
		if m.leave(); flow != tailCalled {
			m.depth = depth
			return
		}
	}
}

// checkRoom bounds the stacks, and charges for their growth.
func (m *Machine) checkRoom(p *prototype) {
	values := len(m.stack) + p.slots
	if len(m.callers) >= maxCalls || m.depth > maxDepth || values > maxStack {
		m.Fail("stack overflow")
	}
	m.step(p.slots / 4)
	m.payForStacks(values+p.breadth, m.depth)
}

// Descend charges for Go's stack, when a Func is about to recurse so many levels
// deep. Each coroutine has a stack of its own, which stays as large as it has been.
func (m *Machine) Descend(levels int) { m.payForStacks(len(m.stack), m.depth+levels*levelDepth) }

func (m *Machine) payForStacks(values, depth int) {
	if unpaid := values*valueBytes + depth*depthBytes - m.paidBytes; unpaid > 0 {
		m.paidBytes += unpaid
		m.Spend(0, unpaid)
	}
}

// takeArguments makes the first variables of the arguments.
func (m *Machine) takeArguments(p *prototype) {
	args := m.stack[m.base:]
	if extra := len(args) - len(p.parameters); extra > 0 && p.isVariadic {
		m.base, m.varargs = len(m.stack), extra
		m.stack = append(m.stack, args[:len(p.parameters)]...)
	}
	m.setTop(m.base + len(p.parameters))
	m.setTop(m.base + p.slots)
	for _, v := range p.parameters {
		v.declare(m, m.stack[m.base+v.slot])
	}
	if p.arg != nil {
		p.arg.declare(m, m.packVarargs(p))
	}
}

func (m *Machine) varargValues() []Value { return m.stack[m.base-m.varargs : m.base] }

// packVarargs returns the value of arg, which Lua 5.1 gives a function that does not use "...".
func (m *Machine) packVarargs(p *prototype) Value {
	if p.usesVarargs {
		return lua.Nil
	}
	t := lua.NewTable(m, m.varargs)
	for _, v := range m.varargValues() {
		t.Append(m, v)
	}
	m.RawSet(t, lua.String("n"), Number(float64(m.varargs)))
	return t
}
