package interp

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"holdfast/core/script/lua"
)

// openBase defines what Redis leaves of Lua's base library.
func (m *Machine) openBase() {
	m.globals.Define("_G", m.globals)
	m.globals.Define("_VERSION", lua.String("Lua 5.1"))
	m.globals.Define("next", m.Function("next", next))
	m.Export(m.globals, []Export{
		{"assert", assert},
		{"collectgarbage", collectGarbage},
		{"error", raise},
		{"gcinfo", func(c Call) { c.Push(Number(math.Floor(c.allocatedKiB()))) }},
		{"getmetatable", getMetatable},
		{"load", load},
		{"loadstring", func(c Call) { c.pushCompiled(c.Text(1), c.TextOr(2, c.Text(1))) }},
		{"ipairs", traversal(m.Function("?", nextItem), Number(0))},
		{"pairs", traversal(m.globals.Field("next"), lua.Nil)},
		{"pcall", protectedCall},
		{"rawequal", func(c Call) { c.Push(lua.Bool(c.rawEqual(c.required(1), c.required(2)))) }},
		{"rawget", func(c Call) { c.Push(c.Table(1).Get(c.Machine, c.required(2))) }},
		{"rawset", rawSet},
		{"select", selectArguments},
		{"setmetatable", setMetatable},
		{"tonumber", toNumber},
		{"tostring", func(c Call) { c.Push(c.Show(c.required(1))) }},
		{"type", func(c Call) { c.Push(lua.String(c.required(1).Type().String())) }},
		{"unpack", unpack},
		{"xpcall", handledCall},
	})
}

func assert(c Call) {
	if !lua.IsTrue(c.required(1)) {
		c.raiseText(1, c.TextOr(2, "assertion failed!"))
	}
	c.pushAll(c.Args)
}

func raise(c Call) {
	if level := c.IntOr(2, 1); level > 0 {
		if text, ok := c.ToText(c.Arg(1)); ok {
			c.raiseText(level, text)
		}
	}
	c.Raise(c.Arg(1))
}

// protect pushes true and the results of a call. After an error it pushes false, and returns the error.
func (m *Machine) protect(callee Value, args []Value) (raised Value) {
	m.step(callSteps)
	m.Push(lua.True)
	base := len(m.stack)
	if m.try(func() { m.pushAll(args); m.callAsGo(callee, base) }) {
		return nil
	}
	m.stack[base-1] = lua.False
	return m.caught()
}

// protectedCall is Redis's pcall, which gives the text of an error reply in place of its table.
func protectedCall(c Call) {
	raised := c.protect(c.required(1), c.Args[1:])
	if t, ok := raised.(*lua.Table); ok {
		if text := c.Index(t, lua.String("err")); lua.IsText(text) {
			raised = text
		}
	}
	if raised != nil {
		c.Push(raised)
	}
}

// handledCall calls the handler once the stack has unwound, which only a debug library could tell.
func handledCall(c Call) {
	handler := c.required(2)
	raised := c.protect(c.Arg(1), nil)
	if raised == nil {
		return
	}
	if handler.Type() != lua.TypeFunction || !c.try(func() { raised = c.Call(handler, raised) }) {
		c.caught()
		raised = lua.String("error in error handling")
	}
	c.Push(raised)
}

func (m *Machine) allocatedKiB() float64 { return float64(m.maxBytes-m.bytesLeft) / 1024 }

// collectGarbage counts what the budget does, and leaves collecting to Go.
func collectGarbage(c Call) {
	switch option := c.TextOr(1, "collect"); option {
	case "count":
		c.Push(Number(c.allocatedKiB()))
	case "step":
		c.Push(lua.True)
	case "setpause", "setstepmul":
		c.Push(Number(200))
	case "collect", "stop", "restart":
		c.Push(Number(0))
	default:
		c.FailArgument(1, "invalid option '"+option+"'")
	}
}

func getMetatable(c Call) {
	v := c.required(1)
	if metatable, shown := c.metatable(v), c.metamethod(v, "__metatable"); metatable != nil && lua.IsNil(shown) {
		c.Push(metatable)
	} else {
		c.Push(shown)
	}
}

func setMetatable(c Call) {
	t, metatable := c.Table(1), c.Arg(2)
	switch {
	case len(c.Args) < 2 || !lua.IsNil(metatable) && metatable.Type() != lua.TypeTable:
		c.FailArgument(2, "nil or table expected")
	case !lua.IsNil(c.metamethod(t, "__metatable")):
		c.Fail("cannot change a protected metatable")
	case t.IsReadOnly():
		c.raiseText(0, lua.ErrReadOnly.Error())
	}
	t.Metatable, _ = metatable.(*lua.Table)
	c.Push(t)
}

func rawSet(c Call) {
	if err := c.Table(1).Set(c.Machine, c.required(2), c.required(3)); err != nil {
		c.raiseText(0, err.Error())
	}
	c.Push(c.Arg(1))
}

func load(c Call) {
	reader := c.Callback(1)
	var source strings.Builder
	read := func() {
		for piece := c.Call(reader); !lua.IsNil(piece) && piece != lua.String(""); piece = c.Call(reader) {
			text, ok := c.ToText(piece)
			if !ok {
				c.Fail("reader function must return a string")
			}
			c.Spend(0, 4*len(text))
			source.WriteString(text)
		}
	}
	if name := c.TextOr(2, "=(load)"); c.try(read) {
		c.pushCompiled(source.String(), name)
	} else {
		c.stack = append(c.stack, lua.Nil, c.caught())
	}
}

func (m *Machine) pushCompiled(source, name string) {
	m.Spend(CompileSteps(source), compileBytes*len(source)+functionBytes)
	if program, err := Compile(source, name); err != nil {
		m.stack = append(m.stack, lua.Nil, lua.String(err.Error()))
	} else {
		m.Push(m.Load(program))
	}
}

func traversal(iterator, start Value) Func {
	return func(c Call) { c.stack = append(c.stack, iterator, c.Table(1), start) }
}

func next(c Call) {
	key, value, err := c.Table(1).Next(c.Machine, c.Arg(2))
	if err != nil {
		c.raiseText(0, err.Error())
	}
	if c.Push(key); !lua.IsNil(key) {
		c.Push(value)
	}
}

func nextItem(c Call) {
	i := c.Int(2) + 1
	if value := c.At(c.Table(1), i); !lua.IsNil(value) {
		c.stack = append(c.stack, Number(float64(i)), value)
	}
}

func selectArguments(c Call) {
	if text, ok := c.Arg(1).(lua.String); ok && strings.HasPrefix(string(text), "#") {
		c.Push(Number(float64(len(c.Args) - 1)))
		return
	}
	i := c.Int(1)
	if i < 0 {
		i += len(c.Args)
	}
	if i < 1 {
		c.FailArgument(1, "index out of range")
	}
	c.pushAll(c.Args[min(i, len(c.Args)):])
}

func unpack(c Call) {
	t := c.Table(1)
	first, last := c.IntOr(2, 1), c.IntOr(3, t.Len())
	if last-first+1+len(c.Args) > MaxValues {
		c.Fail("too many results to unpack")
	}
	for i := first; i <= last; i++ {
		c.step(1)
		c.Push(c.At(t, i))
	}
}

func toNumber(c Call) {
	var f float64
	var ok bool
	if base := c.IntOr(2, 10); base == 10 {
		f, ok = c.ToNumber(c.required(1))
	} else {
		text := c.Text(1)
		if base < 2 || base > 36 {
			c.FailArgument(2, "base out of range")
		}
		c.step(formatSteps + len(text))
		f, ok = parseUnsigned(text, base)
	}
	if ok {
		c.Push(Number(f))
	} else {
		c.Push(lua.Nil)
	}
}

// parseUnsigned is C's strtoul, which saturates, and wraps a negative number.
func parseUnsigned(text string, base int) (f float64, ok bool) {
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) { // ToLower makes letters of some
		return 0, false
	}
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
