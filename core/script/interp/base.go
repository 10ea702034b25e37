package interp

import (
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"holdfast/core/script/tables"
)

// openBase defines what Redis leaves of Lua's base library.
func (m *Machine) openBase() {
	g := m.globals
	g.RawSetString("_G", g)
	g.RawSetString("_VERSION", lua.LString("Lua 5.1"))
	m.Define(g, "assert", assert)
	m.Define(g, "collectgarbage", collectGarbage)
	m.Define(g, "error", raise)
	m.Define(g, "gcinfo", func(m *Machine, _ Args) { m.Push(Number(math.Floor(m.allocatedKiB()))) })
	m.Define(g, "getmetatable", getMetatable)
	m.Define(g, "load", load)
	m.Define(g, "loadstring", func(m *Machine, a Args) { m.pushCompiled(a.text(1), a.textOr(2, a.text(1))) })
	m.Define(g, "next", next)
	m.Define(g, "ipairs", traversal(m.valueOf(&function{native: nextItem, name: "?"}), Number(0)))
	m.Define(g, "pairs", traversal(g.RawGetString("next"), lua.LNil))
	m.Define(g, "pcall", protectedCall)
	m.Define(g, "rawequal", func(m *Machine, a Args) { m.Push(lua.LBool(m.rawEqual(a.required(1), a.required(2)))) })
	m.Define(g, "rawget", func(m *Machine, a Args) { m.Push(tables.Get(m, a.table(1), a.required(2))) })
	m.Define(g, "rawset", rawSet)
	m.Define(g, "select", selectArguments)
	m.Define(g, "setmetatable", setMetatable)
	m.Define(g, "tonumber", toNumber)
	m.Define(g, "tostring", func(m *Machine, a Args) { m.Push(m.Show(a.required(1))) })
	m.Define(g, "type", func(m *Machine, a Args) { m.Push(lua.LString(a.required(1).Type().String())) })
	m.Define(g, "unpack", unpack)
	m.Define(g, "xpcall", handledCall)
}

func assert(m *Machine, a Args) {
	if !isTrue(a.required(1)) {
		m.raiseText(1, a.textOr(2, "assertion failed!"))
	}
	m.pushAll(a.Values)
}

func raise(m *Machine, a Args) {
	if level := a.integerOr(2, 1); level > 0 {
		if text, ok := m.ToText(a.Get(1)); ok {
			m.raiseText(level, text)
		}
	}
	m.Raise(a.Get(1))
}

// protect pushes true and the results of a call. After an error it pushes false, and returns the error.
func (m *Machine) protect(callee Value, args []Value) (raised Value) {
	m.step(callSteps)
	m.Push(lua.LTrue)
	base := len(m.stack)
	if m.try(func() { m.pushAll(args); m.callAsGo(callee, base) }) {
		return nil
	}
	m.stack[base-1] = lua.LFalse
	return m.caught()
}

// protectedCall is Redis's pcall, which gives the text of an error reply in place of its table.
func protectedCall(m *Machine, a Args) {
	raised := m.protect(a.required(1), a.Values[1:])
	if t, ok := raised.(*lua.LTable); ok {
		if text := m.Index(t, lua.LString("err")); lua.LVCanConvToString(text) {
			raised = text
		}
	}
	if raised != nil {
		m.Push(raised)
	}
}

// handledCall calls the handler once the stack has unwound, which only a debug library could tell.
func handledCall(m *Machine, a Args) {
	handler := a.required(2)
	raised := m.protect(a.Get(1), nil)
	if raised == nil {
		return
	}
	if handler.Type() != lua.LTFunction || !m.try(func() { raised = m.Call(handler, raised) }) {
		m.caught()
		raised = lua.LString("error in error handling")
	}
	m.Push(raised)
}

func (m *Machine) allocatedKiB() float64 { return float64(m.maxBytes-m.bytesLeft) / 1024 }

// collectGarbage counts what the budget does, and leaves collecting to Go.
func collectGarbage(m *Machine, a Args) {
	switch option := a.textOr(1, "collect"); option {
	case "count":
		m.Push(Number(m.allocatedKiB()))
	case "step":
		m.Push(lua.LTrue)
	case "setpause", "setstepmul":
		m.Push(Number(200))
	case "collect", "stop", "restart":
		m.Push(Number(0))
	default:
		a.fail(1, "invalid option '"+option+"'")
	}
}

func getMetatable(m *Machine, a Args) {
	v := a.required(1)
	if metatable, shown := m.metatable(v), m.metamethod(v, "__metatable"); metatable != nil && isNil(shown) {
		m.Push(metatable)
	} else {
		m.Push(shown)
	}
}

func setMetatable(m *Machine, a Args) {
	t, metatable := a.table(1), a.Get(2)
	switch {
	case len(a.Values) < 2 || !isNil(metatable) && metatable.Type() != lua.LTTable:
		a.fail(2, "nil or table expected")
	case !isNil(m.metamethod(t, "__metatable")):
		m.Fail("cannot change a protected metatable")
	case tables.IsReadOnly(t):
		m.raiseText(0, tables.ErrReadOnly.Error())
	}
	t.Metatable = metatable
	m.Push(t)
}

func rawSet(m *Machine, a Args) {
	if err := tables.Set(m, a.table(1), a.required(2), a.required(3)); err != nil {
		m.raiseText(0, err.Error())
	}
	m.Push(a.Get(1))
}

func load(m *Machine, a Args) {
	if a.Get(1).Type() != lua.LTFunction {
		a.failType(1, "function")
	}
	var source strings.Builder
	read := func() {
		for piece := m.Call(a.Get(1)); !isNil(piece) && piece != lua.LString(""); piece = m.Call(a.Get(1)) {
			text, ok := m.ToText(piece)
			if !ok {
				m.Fail("reader function must return a string")
			}
			m.Spend(0, 4*len(text))
			source.WriteString(text)
		}
	}
	if name := a.textOr(2, "=(load)"); m.try(read) {
		m.pushCompiled(source.String(), name)
	} else {
		m.stack = append(m.stack, lua.LNil, m.caught())
	}
}

func (m *Machine) pushCompiled(source, name string) {
	m.Spend(CompileSteps(source), compileBytes*len(source)+functionBytes)
	if program, err := Compile(source, name); err != nil {
		m.stack = append(m.stack, lua.LNil, lua.LString(err.Error()))
	} else {
		m.Push(m.Load(program))
	}
}

func traversal(iterator, start Value) Native {
	return func(m *Machine, a Args) { m.stack = append(m.stack, iterator, a.table(1), start) }
}

func next(m *Machine, a Args) {
	key, value, err := tables.Next(m, a.table(1), a.Get(2))
	if err != nil {
		m.raiseText(0, err.Error())
	}
	if m.Push(key); !isNil(key) {
		m.Push(value)
	}
}

func nextItem(m *Machine, a Args) {
	i := a.integer(2) + 1
	if value := tables.At(m, a.table(1), i); !isNil(value) {
		m.stack = append(m.stack, Number(float64(i)), value)
	}
}

func selectArguments(m *Machine, a Args) {
	if text, ok := a.Get(1).(lua.LString); ok && strings.HasPrefix(string(text), "#") {
		m.Push(Number(float64(len(a.Values) - 1)))
		return
	}
	i := a.integer(1)
	if i < 0 {
		i += len(a.Values)
	}
	if i < 1 {
		a.fail(1, "index out of range")
	}
	m.pushAll(a.Values[min(i, len(a.Values)):])
}

func unpack(m *Machine, a Args) {
	t := a.table(1)
	first, last := a.integerOr(2, 1), a.integerOr(3, tables.Len(t))
	if last-first+1+len(a.Values) > maxResults {
		m.Fail("too many results to unpack")
	}
	for i := first; i <= last; i++ {
		m.step(1)
		m.Push(tables.At(m, t, i))
	}
}

func toNumber(m *Machine, a Args) {
	var f float64
	var ok bool
	if base := a.integerOr(2, 10); base == 10 {
		f, ok = m.ToNumber(a.required(1))
	} else {
		text := a.text(1)
		if base < 2 || base > 36 {
			a.fail(2, "base out of range")
		}
		m.step(formatSteps + len(text))
		f, ok = parseUnsigned(text, base)
	}
	if ok {
		m.Push(Number(f))
	} else {
		m.Push(lua.LNil)
	}
}

// parseUnsigned is C's strtoul, which saturates, and wraps a negative number.
func parseUnsigned(text string, base int) (f float64, ok bool) {
	digits, negative := strings.CutPrefix(strings.ToLower(strings.Trim(text, " \t\n\v\f\r")), "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	if base == 16 {
		digits = strings.TrimPrefix(digits, "0x")
	}
	if digits == "" || strings.Trim(digits, "0123456789abcdefghijklmnopqrstuvwxyz"[:base]) != "" {
		return 0, false
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if negative && err == nil {
		n = -n
	}
	return float64(n), true
}
