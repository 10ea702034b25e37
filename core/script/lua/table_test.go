package lua

import (
	"maps"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestATableAgreesWithAMap(t *testing.T) {
	keys := []Value{String("a"), String("1"), True, Number(1.5), Number(5e7), Number(1e300)}
	for i := -1; i < 12; i++ {
		keys = append(keys, Number(i))
	}
	values := rapid.SampledFrom([]Value{Nil, False, Number(1), String("v")})
	rapid.Check(t, func(t *rapid.T) {
		table, want := new(Table), map[Value]Value{}
		note := func(key, value Value) {
			if want[key] = value; value == Nil {
				delete(want, key)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				key, value := rapid.SampledFrom(keys).Draw(t, "key"), values.Draw(t, "value")
				if note(key, value); table.Set(Unmetered{}, key, value) != nil {
					t.Fatal("refused")
				}
			},
			"items": func(t *rapid.T) {
				items := rapid.SliceOfN(values, 0, 4).Draw(t, "items")
				for i, item := range items {
					note(Number(i+1), item)
				}
				table.SetItems(Unmetered{}, items)
			},
			"": func(t *rapid.T) {
				got, count := map[Value]Value{}, 0
				for key, _, _ := table.Next(Unmetered{}, Nil); key != Nil; key, _, _ = table.Next(Unmetered{}, key) {
					got[key], count = table.Get(Unmetered{}, key), count+1
				}
				if count != len(want) || !maps.Equal(got, want) || !maps.Equal(maps.Collect(table.All(Unmetered{})), want) {
					t.Fatalf("has %v in %d steps, want %v", got, count, want)
				}
				if n := table.Len(); n > 0 && want[Number(n)] == nil || want[Number(n+1)] != nil {
					t.Fatalf("%d is no border of %v", n, want)
				}
			},
		})
	})
}

func TestTraversalGoesByFirstInsertion(t *testing.T) {
	for _, size := range []int{maxScanned, 5 * maxScanned} {
		var table Table
		var want, got []Value
		for i := size; i > 0; i-- {
			want = append(want, []Value{String(strconv.Itoa(i)), Number(-i)}[i%2])
		}
		for _, value := range []Value{True, Nil, False} {
			for _, key := range want {
				if err := table.Set(Unmetered{}, key, value); err != nil {
					t.Fatal(err)
				}
			}
		}
		for key := range table.All(Unmetered{}) {
			got = append(got, key)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
