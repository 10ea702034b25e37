package lualib

import (
	"errors"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"holdfast/core/random"
	"holdfast/core/script/lualib/call"
	"holdfast/core/script/tables"
)

var errBudget = errors.New("out of budget")

// A rig calls the libraries without an engine, each time with a fresh budget.
type rig struct {
	testing.TB
	state  *lua.LState
	reset  func()
	chance random.Source

	steps, bytes int // spent in the last call
}

const rigSteps, rigBytes = 1 << 20, 4 << 20

func newRig(t testing.TB) *rig {
	r := &rig{TB: t, state: lua.NewState(lua.Options{SkipOpenLibs: true, RegistrySize: 2 * call.MaxValues})}
	r.reset = Open(r.state, r)
	return r
}

func (r *rig) Chance() *random.Source { return &r.chance }

func (r *rig) Spend(steps, bytes int) {
	if steps < 0 || bytes < 0 {
		r.Errorf("a refund of %d steps and %d bytes", -steps, -bytes)
	}
	if r.steps, r.bytes = r.steps+steps, r.bytes+bytes; r.exhausted() {
		panic(errBudget)
	}
}

func (r *rig) exhausted() bool { return r.steps > rigSteps || r.bytes > rigBytes }

// call runs a function such as "string.rep". A panic of Go's fails the test.
func (r *rig) call(name string, args ...lua.LValue) (results []lua.LValue, err error) {
	r.Helper()
	r.steps, r.bytes = 0, 0
	defer r.state.SetTop(0)
	library, function, _ := strings.Cut(name, ".")
	f := r.state.GetGlobal(library).(*lua.LTable).RawGetString(function)
	var failure *lua.ApiError
	if errors.As(r.state.CallByParam(lua.P{Fn: f, NRet: lua.MultRet, Protect: true}, args...), &failure) {
		if r.exhausted() {
			return nil, errBudget
		}
		if failure.Type != lua.ApiErrorRun {
			r.Fatalf("%s%q: %v", name, args, failure)
		}
		return nil, errors.New(failure.Object.String())
	}
	for n := range r.state.GetTop() {
		results = append(results, r.state.Get(n+1))
	}
	return results, nil
}

// must returns the first result of a call that has to succeed.
func (r *rig) must(name string, args ...lua.LValue) lua.LValue {
	r.Helper()
	results, err := r.call(name, args...)
	if err != nil {
		r.Fatalf("%s: %v", name, err)
	}
	return results[0]
}

type (
	str = lua.LString
	num = lua.LNumber
)

func repeat(s string, count int) str { return str(strings.Repeat(s, count)) }

type unmetered struct{}

func (unmetered) Spend(int, int) {}

func list(values ...lua.LValue) *lua.LTable {
	t := tables.New(unmetered{}, len(values))
	for _, v := range values {
		tables.Append(unmetered{}, t, v)
	}
	return t
}
