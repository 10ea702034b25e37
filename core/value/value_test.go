package value

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var letters = rapid.SampledFrom([]string{"", "a", "b", "c", "d"})

func TestRemoveEqualMatchesALoop(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		elements := rapid.SliceOfN(letters, rapid.IntRange(0, 300).Draw(t, "least"), 300).Draw(t, "elements")
		start, limit := End(rapid.Bool().Draw(t, "start")), rapid.IntRange(1, 80).Draw(t, "limit")
		var list, want List
		removed := 0
		for _, element := range elements {
			if list.Push(!start, element); element == "a" && removed < limit {
				removed++
			} else {
				want.Push(!start, element)
			}
		}
		if got := list.RemoveEqual("a", start, limit); got != removed || list.Bytes() != want.Bytes() ||
			!slices.Equal(slices.Collect(list.elements.All()), slices.Collect(want.elements.All())) {
			t.Fatalf("removed %d, want %d; left %q", got, removed, slices.Collect(list.elements.All()))
		}
	})
}

func TestSortedSetMatchesAMap(t *testing.T) {
	scores := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{
		math.Inf(-1), -1, -math.SmallestNonzeroFloat64, math.Copysign(0, -1), 0, math.SmallestNonzeroFloat64, 1, math.Inf(1),
	}))
	members := rapid.StringOfN(rapid.RuneFrom([]rune("ab")), 0, 4, -1)
	rapid.Check(t, func(t *rapid.T) {
		var set SortedSet
		twin := make(map[string]float64)
		ordered := func() []string {
			return slices.SortedFunc(maps.Keys(twin), func(a, b string) int { return cmp.Or(cmp.Compare(twin[a], twin[b]), cmp.Compare(a, b)) })
		}
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				member, score := members.Draw(t, "member"), scores.Draw(t, "score")
				set.Set(member, score)
				twin[member] = score
			},
			"remove": func(t *rapid.T) {
				member := members.Draw(t, "member")
				set.Remove(member)
				delete(twin, member)
			},
			"remove range": func(t *rapid.T) {
				from := rapid.IntRange(0, len(twin)).Draw(t, "from")
				to := min(from+2, len(twin))
				set.RemoveRange(from, to)
				for _, member := range ordered()[from:to] {
					delete(twin, member)
				}
			},
			"count": func(t *rapid.T) {
				bound, orEqual, want := scores.Draw(t, "bound"), rapid.Bool().Draw(t, "or equal"), 0
				for _, score := range twin {
					if score < bound || orEqual && score == bound {
						want++
					}
				}
				if got := set.CountBelowScore(bound, orEqual); got != want {
					t.Fatalf("counted %d, want %d", got, want)
				}
			},
			"": func(t *rapid.T) {
				if set.Len() != len(twin) || set.byScore.Len() != len(twin) {
					t.Fatalf("%d members, want %d", set.Len(), len(twin))
				}
				for rank, member := range ordered() {
					if score, found := set.Score(member); !found || score != twin[member] || set.Rank(member, score) != rank {
						t.Fatalf("%q is not at rank %d with score %v", member, rank, twin[member])
					}
				}
			},
		})
	})
}

func TestAlgebraMatchesItsDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var pool [3]Set
		for i := range pool {
			for _, member := range rapid.SliceOf(letters).Draw(t, "members") {
				pool[i].Add(member)
			}
		}
		var sets []*SetView
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, 2), 1, 4).Draw(t, "sets") {
			sets = append(sets, &pool[i].SetView)
		}
		member, holders := letters.Draw(t, "member"), 0
		for _, set := range sets {
			if set.Has(member) {
				holders++
			}
		}
		got := [...]bool{Union(sets).Has(member), Intersection(sets).Has(member), Difference(sets).Has(member)}
		if want := [...]bool{holders > 0, holders == len(sets), holders == 1 && sets[0].Has(member)}; got != want {
			t.Fatalf("in the union, intersection and difference: %v, want %v", got, want)
		}
	})
}
