package interp

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"holdfast/core/script/lua"
)

// The language itself is compared with Redis in test/conformance.

// OpenLibraries is set from outside, since the libraries import this package.
var OpenLibraries func(*Machine)

func newMachine() *Machine { return New(OpenLibraries) }

// runWithin runs a program on a part of the budget.
func (m *Machine) runWithin(fraction int, p *Program) *Failure {
	return m.Run(func() {
		m.stepsLeft, m.bytesLeft = MaxSteps/fraction, MaxBytes/fraction
		m.Call(m.Load(p))
	})
}

const long = `local a, b = ("x"):rep(2e5), ("x"):rep(2e5) `

var runaways = map[string]string{
	"loop":              `while true do end`,
	"repeat":            `repeat until false`,
	"zero step":         `for i = 2, 1, 0 do end`,
	"arithmetic":        `local x = 0.5 while true do x = (x * 3.1 + 7) % 1e9 end`,
	"power":             `local x = 0.5 while true do x = 1.1 ^ x % 3 end`,
	"calls":             `local function f(a) return a end while true do f(1) end`,
	"tail calls":        `local function f() return f() end f()`,
	"overflows":         `local function f() return 1 + f() end while true do pcall(f) end`,
	"pcall":             `while true do pcall(function() while true do end end) end`,
	"xpcall":            `local function f() while true do end end while true do xpcall(error, f) xpcall(f, f) end`,
	"fmt":               `while true do pcall(error, "x") end`,
	"library errors":    `while true do pcall(string.rep) end`,
	"deep errors":       `local function f(n) if n == 0 then while true do pcall(string.rep) end end ("x"):gsub(".", function() f(n - 1) end) end f(150)`,
	"library calls":     `while true do math.floor(1.5) end`,
	"callback":          `while true do pcall(table.sort, {1, 2}, function() while true do end end) end`,
	"in a coroutine":    `while true do coroutine.resume(coroutine.create(function() while true do end end)) end`,
	"switches":          `local f = coroutine.wrap(function() while true do coroutine.yield() end end) while true do f() end`,
	"coroutines":        `while true do coroutine.wrap(function() coroutine.yield() end)() end`,
	"deep coroutines":   `local function f(n) return n > 0 and f(n - 1) + 1 or coroutine.yield() end while true do coroutine.wrap(f)(5000) end`,
	"reader":            `while true do load(function() return " " end) end`,
	"compiling":         `local s = ("a=a+1 "):rep(1000) while true do loadstring(s) end`,
	"compiling little":  `while true do loadstring("") end`,
	"doubling":          `local s = "x" while true do s = s .. s end`,
	"numbers as text":   `local x = 0.1 while true do local s = x .. "" end`,
	"text as numbers":   `while true do local x = "1e-320" + 0 end`,
	"items":             `local t = {} while true do t[#t + 1] = 0.5 end`,
	"entries":           `local t, i = {}, 0 while true do i = i - 1 t[i] = i end`,
	"tables":            `local t while true do t = {next = t} end`,
	"closures":          `local f while true do local g = f f = function() return g end end`,
	"addresses":         `while true do tostring({}) end`,
	"varargs":           `local function f(...) return ... end local t = {} for i = 1, 7000 do t[i] = i end while true do f(f(unpack(t))) end`,
	"growing varargs":   `local function f(...) return f(1, ...) end f()`,
	"long comparison":   long + `while a == b and a <= b do end`,
	"long key":          long + `local t = {} for i = 1, 20 do t["k" .. i] = i end while true do t[a] = t[b] or 1 end`,
	"removed items":     `local t = {} for i = 1, 2e4 do t[i] = i end for i = 1, 2e4 do t[i] = nil end while true do next(t) local n = #t end`,
	"removed entries":   `local t = {} for i = 1, 2e3 do t[-i] = i t[-i] = nil end while true do next(t) end`,
	"chained __index":   `local t = {} for i = 1, 98 do t = setmetatable({}, {__index = t}) end while true do local x = t.x end`,
	"traversal":         `local t = {} for i = 1, 1000 do t["k" .. i] = i end while true do for k, v in pairs(t) do end end`,
	"many variables":    `local function f() local ` + strings.Repeat("a, ", 190) + `a end while true do f() end`,
	"many alternatives": `while true do if false then ` + strings.Repeat("elseif false then ", 2000) + `end end`,
}

func compile(t testing.TB, source string) *Program {
	p, err := Compile(source, "=test")
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func heapAndStacks() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc + stats.StackInuse)
}

func TestNothingEscapesTheBudget(t *testing.T) {
	const fraction = 128
	m, goroutines := newMachine(), runtime.NumGoroutine()
	for name, source := range runaways {
		if f := m.runWithin(fraction, compile(t, source)); f == nil || f.Budget == nil {
			t.Errorf("%s ends with %+v", name, f)
		}
	}
	if now := runtime.NumGoroutine(); now > goroutines {
		t.Errorf("%d coroutines have outlived their runs", now-goroutines)
	}
}

// inCoroutine leaves a coroutine suspended with the stacks that a statement has grown.
func inCoroutine(statement string) string {
	return `x = coroutine.wrap(function() ` + statement + ` coroutine.yield() end) x()`
}

func TestChargedMemoryCoversLiveMemory(t *testing.T) {
	const fraction = 64
	for _, grow := range []string{
		`x = {}`, `x = {i}`, `x = {a = i}`, `x = i + 0.5`, `x = "s" .. i`, `x = function() return i end`, `keep["k" .. i] = i`, `keep[-i] = i`,
		`x = coroutine.wrap(function() coroutine.yield() end) x()`, `x = loadstring(("a=a+1 "):rep(50))`,
		`x = coroutine.wrap(function() local function f(n) return n > 0 and f(n - 1) + 1 or coroutine.yield() end f(300) end) x()`,
		`x = {a = i, b = i, c = i, d = i, e = i}`, `x = {} for k = 1, 9 do x[-k] = k x["k" .. k] = k end`, `x = cjson.new()`, `x = ("a"):gmatch("a")`,
		inCoroutine(`(""):match(("a*"):rep(1000))`),
		inCoroutine(`local t = {} t[1] = t pcall(cjson.encode, t)`),
		inCoroutine(`pcall(cjson.decode, ("["):rep(900))`),
		inCoroutine(`pcall(cmsgpack.unpack, ("\129"):rep(3000))`),
		inCoroutine(`local t = setmetatable({}, {__tostring = tostring}) pcall(tostring, t)`),
		inCoroutine(`unpack({}, 1, 7000)`),
		inCoroutine(`local y = i` + strings.Repeat(", i", 5000)),
		inCoroutine(`local function f() ("x"):gsub(".", f) end pcall(f)`),
	} {
		p := compile(t, `local keep = ... for i = 1, 1e9 do local x `+grow+` keep[#keep + 1] = x end`)
		m, before := newMachine(), heapAndStacks()
		m.Run(func() {
			keep := m.NewTable()
			m.bytesLeft = MaxBytes / fraction
			if m.try(func() { m.Call(m.Load(p), keep) }) || !strings.Contains(fmt.Sprint(m.failure.Budget), "of memory") {
				t.Errorf("%s ends with %+v", grow, m.failure)
			}
			if live := heapAndStacks() - before; live > MaxBytes/fraction*5/4 {
				t.Errorf("%.100s holds %d bytes on a budget of %d", grow, live, MaxBytes/fraction)
			}
			runtime.KeepAlive(keep)
		})
	}
}

func TestNestingIsBounded(t *testing.T) {
	const times = 5000
	for _, c := range []struct{ before, middle, after string }{
		{"(", "1", ")"}, {"{", "", "}"}, {"- ", "1", ""}, {"not ", "1", ""}, {"1 .. ", "1", ""}, {"1 ^ ", "1", ""},
		{"1 + ", "1", ""}, {"", "a", ".b"}, {"", "a", "()"}, {"a[", "1", "]"}, {"function() return ", "1", " end"}, {"1 and ", "1", ""},
	} {
		source := "return " + strings.Repeat(c.before, times) + c.middle + strings.Repeat(c.after, times)
		if _, err := Compile(source, "=test"); err == nil || !strings.Contains(err.Error(), tooDeep) {
			t.Errorf("%.30s: %v", source, err)
		}
	}
	for _, statement := range []string{"a = -1 ", "f(-1, #a) ", "if -a then end ", "if a then return -1 end ", "do end "} {
		compile(t, strings.Repeat(statement, times))
	}

	// The deepest tree in the deepest recursion must fit in Go's stack.
	source := "local function f() return f()" + strings.Repeat(" + 1", maxTreeDepth-10) + " end f()"
	if f := newMachine().runWithin(1, compile(t, source)); f == nil || f.Value != lua.String("test:1: stack overflow") {
		t.Errorf("ends with %+v", f)
	}
}

// FuzzPrograms requires that no source panics, and that a used Machine does as a new one.
func FuzzPrograms(f *testing.F) {
	for _, source := range runaways {
		f.Add(source[:min(len(source), 300)])
	}
	used := newMachine()
	f.Fuzz(func(t *testing.T, source string) {
		const fraction = 4096
		p, err := Compile(source, "=test")
		if err != nil || strings.Contains(source, "random") || strings.Contains(source, "cjson") {
			return
		}
		fresh := newMachine()
		if a, b := used.runWithin(fraction, p), fresh.runWithin(fraction, p); (a == nil) != (b == nil) || used.stepsLeft != fresh.stepsLeft || used.bytesLeft != fresh.bytesLeft {
			t.Errorf("%+v with %d steps left, and on a new machine %+v with %d", a, used.stepsLeft, b, fresh.stepsLeft)
		}
	})
}

// BenchmarkRunaways shows how long an eighth of the budget lasts.
func BenchmarkRunaways(b *testing.B) {
	for name, source := range runaways {
		b.Run(name, func(b *testing.B) {
			m, p := newMachine(), compile(b, source)
			for b.Loop() {
				m.runWithin(8, p)
			}
		})
	}
}
