package interp

import (
	"errors"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"holdfast/core/script/tables"
)

// A Native is a function in Go. It gives its results to Push.
type Native func(m *Machine, args Args)

// A function is written in Lua, or is a Native. Its value is the LFunction,
// which a library can call, and whose one upvalue leads back here.
type function struct {
	lua.LFunction
	self  lua.Upvalue
	links [1]*lua.Upvalue

	*prototype
	cells  []*cell
	native Native
	name   string // of a Native
}

// A cell holds a variable that a closure uses. It takes the variable's place on the stack.
type cell struct{ Value }

func (m *Machine) valueOf(f *function) *lua.LFunction {
	m.Spend(callSteps, functionBytes)
	f.self.SetValue(f)
	f.links[0] = &f.self
	f.LFunction = lua.LFunction{IsG: true, GFunction: m.fromGo, Upvalues: f.links[:]}
	return &f.LFunction
}

// Define puts a Native in a table that is being built.
func (m *Machine) Define(t *lua.LTable, name string, native Native) {
	t.RawSetString(name, m.valueOf(&function{native: native, name: name}))
}

// Load returns the function that runs a program.
func (m *Machine) Load(p *Program) Value { return m.valueOf(&function{prototype: p.main}) }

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
	m.call(callee, base, origin{})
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
	switch value, f := m.callable(callee, base, from); {
	case f == nil:
		m.callLibrary(value, base)
	case f.native != nil:
		end := len(m.stack)
		f.native(m, Args{m, f.name, m.stack[base:end:end]})
		m.moveDown(base, end)
	default:
		m.callLua(f, base)
	}
}

// callable finds what a call runs, which may be a metamethod. For a library's function, own is nil.
func (m *Machine) callable(callee Value, base int, from origin) (value *lua.LFunction, own *function) {
	value, ok := callee.(*lua.LFunction)
	if !ok {
		if value, ok = m.metamethod(callee, "__call").(*lua.LFunction); !ok {
			m.failType("call", callee, from)
		}
		m.step(len(m.stack) - base)
		m.stack = slices.Insert(m.stack, base, callee)
	}
	if len(value.Upvalues) == 1 {
		own, _ = value.Upvalues[0].Value().(*function)
	}
	return value, own
}

func (m *Machine) callLua(f *function, base int) {
	depth := m.depth
	for isTail := false; ; isTail = true {
		m.depth = depth + f.depth
		m.checkRoom(f.slots)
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
func (m *Machine) checkRoom(slots int) {
	values := len(m.stack) + slots
	if len(m.callers) >= maxCalls || m.depth > maxDepth || values > maxStack {
		m.Fail("stack overflow")
	}
	m.step(slots / 4)
	if unpaid := values*valueBytes + m.depth*depthBytes - m.paidBytes; unpaid > 0 {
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
		return lua.LNil
	}
	t := tables.New(m, m.varargs)
	for _, v := range m.varargValues() {
		tables.Append(m, t, v)
	}
	m.RawSet(t, lua.LString("n"), Number(float64(m.varargs)))
	return t
}

// callLibrary calls a function that is written for gopher-lua.
func (m *Machine) callLibrary(f *lua.LFunction, base int) {
	L, args := m.state, m.stack[base:]
	m.step(librarySteps + len(args))
	m.checkRoom(0)
	top := L.GetTop()
	L.Push(f)
	for _, arg := range args {
		L.Push(arg)
	}
	if err := L.PCall(len(args), lua.MultRet, nil); err != nil {
		m.failInLibrary(err)
	}
	m.takeFromLibrary(base, top)
	L.SetTop(top)
}

// takeFromLibrary puts, from base on, what the library's stack has above top.
func (m *Machine) takeFromLibrary(base, top int) {
	m.stack = m.stack[:base]
	for i, end := top+1, m.state.GetTop(); i <= end; i++ {
		m.Push(m.state.Get(i))
	}
	m.step(len(m.stack) - base)
}

func (m *Machine) failInLibrary(err error) {
	raised, ok := errors.AsType[*lua.ApiError](err)
	switch {
	case raised == unwinding:
		m.stepsLeft -= errorSteps
		panic(unwinding)
	case !ok || raised.Type == lua.ApiErrorPanic:
		panic(err)
	}
	m.step(errorSteps + m.nested*m.nested) // gopher-lua has written a trace
	if text, ok := raised.Object.(lua.LString); ok {
		m.raiseText(1, string(text))
	}
	m.Raise(raised.Object)
}

func (m *Machine) callFromLibrary(L *lua.LState) int {
	m.step(librarySteps)
	base, callee := len(m.stack), L.Get(lua.UpvalueIndex(1)).(*function)
	m.takeFromLibrary(base, 0)
	m.callAsGo(&callee.LFunction, base)
	results := m.stack[base:]
	m.step(len(results))
	for _, v := range results {
		L.Push(v)
	}
	m.stack = m.stack[:base]
	return len(results)
}
