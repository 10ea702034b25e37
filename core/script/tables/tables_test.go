package tables

import (
	"maps"
	"reflect"
	"testing"

	lua "github.com/yuin/gopher-lua"
	"pgregory.net/rapid"
)

func TestPartsHasTheLayoutOfATable(t *testing.T) {
	ours, theirs := reflect.TypeFor[parts](), reflect.TypeFor[lua.LTable]()
	if ours.Size() != theirs.Size() || ours.NumField() != theirs.NumField() {
		t.Fatal("the sizes differ")
	}
	for i := range ours.NumField() {
		if a, b := ours.Field(i), theirs.Field(i); a.Name != b.Name || a.Type != b.Type || a.Offset != b.Offset {
			t.Errorf("%s %s is %s %s in gopher-lua", a.Name, a.Type, b.Name, b.Type)
		}
	}
}

type free struct{}

func (free) Spend(int, int) {}

func TestATableAgreesWithAMap(t *testing.T) {
	keys := []lua.LValue{lua.LString("a"), lua.LString("1"), lua.LTrue, lua.LNumber(1.5), lua.LNumber(5e7), lua.LNumber(1e300)}
	for i := -1; i < 8; i++ {
		keys = append(keys, lua.LNumber(i))
	}
	values := rapid.SampledFrom([]lua.LValue{lua.LNil, lua.LFalse, lua.LNumber(1), lua.LString("v")})
	rapid.Check(t, func(t *rapid.T) {
		table, want := New(free{}, 0), map[lua.LValue]lua.LValue{}
		note := func(key, value lua.LValue) {
			if want[key] = value; value == lua.LNil {
				delete(want, key)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				key, value := rapid.SampledFrom(keys).Draw(t, "key"), values.Draw(t, "value")
				if note(key, value); Set(free{}, table, key, value) != nil {
					t.Fatal("refused")
				}
			},
			"items": func(t *rapid.T) {
				items := rapid.SliceOfN(values, 0, 4).Draw(t, "items")
				for i, item := range items {
					note(lua.LNumber(i+1), item)
				}
				SetItems(free{}, table, items)
			},
			"": func(t *rapid.T) {
				got, count := map[lua.LValue]lua.LValue{}, 0
				for key, _, _ := Next(free{}, table, lua.LNil); key != lua.LNil; key, _, _ = Next(free{}, table, key) {
					got[key], count = Get(free{}, table, key), count+1
				}
				if count != len(want) || !maps.Equal(got, want) || !maps.Equal(maps.Collect(All(free{}, table)), want) {
					t.Fatalf("has %v in %d steps, want %v", got, count, want)
				}
				if n := Len(table); n > 0 && want[lua.LNumber(n)] == nil || want[lua.LNumber(n+1)] != nil {
					t.Fatalf("%d is no border of %v", n, want)
				}
			},
		})
	})
}
