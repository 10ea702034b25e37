package interp

import (
	"fmt"

	"holdfast/core/script/lua"
)

// A Failure is an error that was raised, or the end of the budget.
type Failure struct {
	Value  Value  // what was raised
	Budget error  // if not nil, what ran out; then there is no Value
	Chunk  string // where the innermost Lua function came from; empty if there was none
	Line   int
}

// unwinding is the panic of every Failure, which itself waits in the Machine.
var unwinding = new(Failure)

// Raise raises any value as an error.
func (m *Machine) Raise(v Value) {
	m.step(errorSteps)
	m.fail(Failure{Value: v})
}

// Fail raises a message, with the position of the Lua code that is running.
func (m *Machine) Fail(format string, args ...any) {
	m.raiseText(1, fmt.Sprintf(format, args...))
}

func (m *Machine) raiseText(level int, text string) {
	m.Spend(0, 2*len(text))
	m.Raise(lua.String(m.where(level) + text))
}

func (m *Machine) halt(budget error) { m.fail(Failure{Budget: budget}) }

func (m *Machine) fail(f Failure) {
	at := m.frame
	for i := len(m.callers) - 1; at.function == nil && i >= 0; i-- {
		at = m.callers[i]
	}
	if at.function != nil {
		f.Chunk, f.Line = at.function.chunk.name, at.line
	}
	m.failure = f
	panic(unwinding)
}

// where returns the prefix for a message about the running function, at level
// 1, or about a caller. A tail call has left a level without a position.
func (m *Machine) where(level int) string {
	at := m.frame
	for i := len(m.callers) - 1; level > 1; i, level = i-1, level-1 {
		m.step(1)
		if at.isTail {
			level--
		}
		if i < 0 || level == 1 {
			return ""
		}
		at = m.callers[i]
	}
	if level < 1 || at.function == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", at.function.chunk.shortName, at.line)
}

// try reports whether body ran without a Failure. After one, the thread is as it
// was before. A panic of any other kind is a bug, and goes on.
func (m *Machine) try(body func()) (ok bool) {
	frame, callers, top, depth, nested := m.frame, len(m.callers), len(m.stack), m.depth, m.nested
	defer func() {
		if ok {
			return
		}
		if cause := recover(); cause != unwinding {
			panic(cause)
		}
		m.stepsLeft -= max(m.depth-depth, 0) // for unwinding
		m.frame, m.callers, m.depth, m.nested = frame, m.callers[:callers], depth, nested
		m.setTop(top)
	}()
	body()
	return true
}

// caught returns the error that try has stopped, unless the budget is gone.
func (m *Machine) caught() Value {
	if m.failure.Budget != nil {
		panic(unwinding)
	}
	return m.failure.Value
}

// failType reports an operation on the wrong type. Origin is like "local 'x'", or empty.
func (m *Machine) failType(operation string, v Value, origin origin) {
	if origin.kind == "" {
		m.Fail("attempt to %s a %s value", operation, v.Type())
	}
	m.Fail("attempt to %s %s '%s' (a %s value)", operation, origin.kind, origin.name, v.Type())
}

// An origin is the variable or field that a value was taken from, if any.
type origin struct{ kind, name string }

// CallHandled is Call without arguments. An error goes on from where it was
// raised, with the value that the handler gives for it.
func (m *Machine) CallHandled(callee Value, handler func(m *Machine, raised Value) Value) (result Value) {
	if m.try(func() { result = m.Call(callee) }) {
		return result
	}
	failure := m.failure
	failure.Value = handler(m, m.caught())
	m.failure = failure
	panic(unwinding)
}
