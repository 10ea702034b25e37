package sequences

import (
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"
)

// The twin computes without bounds.
func TestSkipNeverWrapsOrLeavesTheGrid(t *testing.T) {
	anywhere := rapid.OneOf(rapid.Int64(), rapid.Int64Range(-20, 20), rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64}))
	rapid.Check(t, func(t *rapid.T) {
		a, b := anywhere.Draw(t, "a"), anywhere.Draw(t, "b")
		s := Sequence{Settings: Settings{Start: min(a, b), Max: max(a, b), Step: rapid.Int64Min(1).Draw(t, "step")}}
		drawn, steps := rapid.Int64Range(0, 3).Draw(t, "drawn"), rapid.Int64Min(0).Draw(t, "steps")
		id := func(n int64, more int64) *big.Int {
			at := new(big.Int).Add(big.NewInt(n), big.NewInt(more))
			return at.Add(at.Mul(at, big.NewInt(s.Step)), big.NewInt(s.Start))
		}
		fits := func(id *big.Int) bool { return id.Cmp(big.NewInt(s.Max)) <= 0 }
		for range drawn {
			s.Reserve(1, 0)
		}

		exhausted := s.Skip(steps)
		want := id(drawn, steps)
		if exhausted != (fits(id(drawn, 0)) && !fits(want)) {
			t.Fatalf("exhausted is %t, with %s next", exhausted, want)
		}
		if s.Used && (s.Last < s.Start || s.Last > s.Max || uint64(s.Last-s.Start)%uint64(s.Step) != 0) {
			t.Fatalf("the last ID is none of %+v", s)
		}
		if got, ok := s.Reserve(1, 0); ok != fits(want) || ok && got != want.Int64() {
			t.Fatalf("got %d, %t; want %s", got, ok, want)
		}
	})
}
