package lualib

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"holdfast/core/random"
	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
)

var errBudget = errors.New("out of budget")

// A rig calls the libraries, each time with a small budget.
type rig struct {
	testing.TB
	machine *interp.Machine
	reset   func()
	chance  random.Source
	steps   int // spent in the last call
}

const rigSteps, rigBytes = 1 << 20, 4 << 20

// relay gives the results of a call to a function.
var relay, _ = interp.Compile("local keep, f = ... keep(f(select(3, ...)))", "=rig")

func newRig(t testing.TB) *rig {
	r := &rig{TB: t}
	r.machine = interp.New(func(m *interp.Machine) { r.reset = Open(m, func() *random.Source { return &r.chance }) })
	return r
}

// call runs a function such as "string.rep".
func (r *rig) call(name string, args ...lua.Value) (results []lua.Value, err error) {
	const withheld = interp.MaxSteps - rigSteps
	m := r.machine
	library, function, _ := strings.Cut(name, ".")
	failure := m.RunWithin(rigBytes, func() {
		m.Spend(withheld, 0)
		keep := m.Function("keep", func(c interp.Call) { results = slices.Clone(c.Args) })
		f := m.Globals().Field(library).(*lua.Table).Field(function)
		m.Call(m.Load(relay), append([]lua.Value{keep, f}, args...)...)
	})
	switch r.steps = m.Steps() - withheld; {
	case failure == nil:
		return results, nil
	case failure.Budget != nil:
		return nil, errBudget
	default:
		return nil, errors.New(strings.TrimPrefix(string(failure.Value.(str)), "rig:1: "))
	}
}

// must returns the first result of a call that has to succeed.
func (r *rig) must(name string, args ...lua.Value) lua.Value {
	r.Helper()
	results, err := r.call(name, args...)
	if err != nil {
		r.Fatalf("%s: %v", name, err)
	}
	return results[0]
}

type (
	str = lua.String
	num = lua.Number
)

func repeat(s string, count int) str { return str(strings.Repeat(s, count)) }

func list(values ...lua.Value) *lua.Table {
	t := lua.NewTable(lua.Unmetered{}, len(values))
	for _, v := range values {
		t.Append(lua.Unmetered{}, v)
	}
	return t
}
