package lualib

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"holdfast/core/script/lua"
)

// Each of these would take minutes or gigabytes if its work went uncharged.
func TestExcessEndsWithTheBudget(t *testing.T) {
	r := newRig(t)
	megabyte := repeat("a", 1<<20)
	copies := list(slices.Repeat([]lua.Value{megabyte}, 10_000)...)
	shared := lua.Value(num(1))
	for range 15 {
		shared = list(slices.Repeat([]lua.Value{shared}, 10)...)
	}
	for i, c := range []struct {
		name string
		args []lua.Value
	}{
		{"string.rep", []lua.Value{megabyte, num(1<<31 - 1)}},
		{"string.upper", []lua.Value{repeat("a", 64<<20)}},
		{"string.find", []lua.Value{repeat("a", 60), repeat("a*", 30) + "b"}},
		{"string.find", []lua.Value{repeat("a", 60), repeat("a?", 60) + repeat("a", 61)}},
		{"string.find", []lua.Value{megabyte, megabyte[:1<<19] + "b"}},
		{"string.match", []lua.Value{megabyte, str(".-b")}},
		{"string.match", []lua.Value{megabyte, str("%bab")}},
		{"string.match", []lua.Value{megabyte, str("(a*)%1b")}},
		{"string.match", []lua.Value{megabyte, "[" + repeat("b", 1<<20) + "a]*"}},
		{"string.gsub", []lua.Value{megabyte, str(""), megabyte}},
		{"string.gsub", []lua.Value{megabyte, str(""), repeat("%0", 1<<19)}},
		{"string.format", append([]lua.Value{repeat("%s", 5000)}, slices.Repeat([]lua.Value{megabyte}, 5000)...)},
		{"table.concat", []lua.Value{copies}},
		{"table.insert", []lua.Value{list(), num(-1 << 31), num(1)}},
		{"table.sort", []lua.Value{copies}},
		{"cjson.encode", []lua.Value{shared}},
		{"cjson.encode", []lua.Value{copies}},
		{"cjson.decode", []lua.Value{"[" + repeat(`{"a":1},`, 1<<19)}},
		{"cjson.decode", []lua.Value{"[" + repeat("1e-320,", 10_000)}},
		{"cmsgpack.pack", []lua.Value{shared}},
		{"cmsgpack.pack", []lua.Value{copies}},
		{"cmsgpack.unpack", []lua.Value{"\xdd\x00\x40\x00\x00" + repeat("\x90", 4<<20)}},
		{"struct.pack", append([]lua.Value{repeat("s", 5000)}, slices.Repeat([]lua.Value{megabyte}, 5000)...)},
	} {
		var err error
		bytes := allocated(func() { _, err = r.call(c.name, c.args...) })
		if !errors.Is(err, errBudget) {
			t.Errorf("%d: %s ended with %v after %d steps", i, c.name, err, r.steps)
		}
		if bytes > 4*rigBytes {
			t.Errorf("%d: %s allocated %d bytes on a budget of %d", i, c.name, bytes, rigBytes)
		}
	}
}

func allocated(by func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	by()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestOrdinaryWorkCostsInProportion(t *testing.T) {
	r := newRig(t)
	numbers := func(n int) *lua.Table {
		t := list()
		for range n {
			t.Append(lua.Unmetered{}, num(r.chance.Below(1000)))
		}
		return t
	}
	for name, args := range map[string]func(n int) []lua.Value{
		"string.find":     func(n int) []lua.Value { return []lua.Value{repeat("word ", n), str("words")} },
		"string.gsub":     func(n int) []lua.Value { return []lua.Value{repeat("word ", n), str("%w+"), str("<%0>")} },
		"table.concat":    func(n int) []lua.Value { return []lua.Value{numbers(n), str(",")} },
		"table.sort":      func(n int) []lua.Value { return []lua.Value{numbers(n)} },
		"cjson.encode":    func(n int) []lua.Value { return []lua.Value{numbers(n)} },
		"cjson.decode":    func(n int) []lua.Value { return []lua.Value{r.must("cjson.encode", numbers(n))} },
		"cmsgpack.pack":   func(n int) []lua.Value { return []lua.Value{numbers(n)} },
		"cmsgpack.unpack": func(n int) []lua.Value { return []lua.Value{r.must("cmsgpack.pack", numbers(n))} },
	} {
		cost := func(n int) int {
			if _, err := r.call(name, args(n)...); err != nil {
				t.Fatalf("%s of %d: %v", name, n, err)
			}
			return r.steps
		}
		if small, large := cost(1000), cost(10_000); large > 15*small {
			t.Errorf("%s costs %d for 1,000 and %d for 10,000", name, small, large)
		}
	}
}

func TestRecursionIsBounded(t *testing.T) {
	r := newRig(t)
	r.must("cjson.encode_max_depth", num(1<<31-1))
	r.must("cjson.decode_max_depth", num(1<<31-1))
	cycle := list()
	cycle.Append(lua.Unmetered{}, cycle)
	for _, c := range []struct {
		name string
		args []lua.Value
		want string
	}{
		{"string.match", []lua.Value{str(""), repeat("a*", 1<<20)}, "pattern too complex"},
		{"cjson.encode", []lua.Value{cycle}, "Cannot serialise, excessive nesting"},
		{"cjson.decode", []lua.Value{repeat("[", 1<<20)}, "Found too many nested data structures"},
		{"cmsgpack.unpack", []lua.Value{repeat("\x81", 1<<20)}, "stack overflow"},
		{"struct.unpack", []lua.Value{repeat("b", 1<<16), repeat("a", 1<<16)}, "stack overflow"},
	} {
		if _, err := r.call(c.name, c.args...); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.name, err, c.want)
		}
	}
}

func TestResetForgetsTheSeed(t *testing.T) {
	r := newRig(t)
	want := r.must("math.random")
	if _, err := r.call("math.randomseed", num(1)); err != nil {
		t.Fatal(err)
	}
	r.reset()
	r.chance = 0
	if got := r.must("math.random"); got != want {
		t.Errorf("drew %v, want %v", got, want)
	}
}
