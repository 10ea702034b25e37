package histogram

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestReadingAgreesWithCountingEachValue(t *testing.T) {
	nearBound := rapid.Custom(func(t *rapid.T) int64 {
		return rapid.SampledFrom(bounds[:]).Draw(t, "bound") + rapid.Int64Range(-1, 1).Draw(t, "offset")
	})
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOf(rapid.OneOf(nearBound, rapid.Int64Range(0, 1e13))).Draw(t, "values")
		var h Histogram
		var sum int64
		for _, value := range values {
			h.Add(value, 3)
			sum += 3 * value
		}
		r := h.Read()
		if r.Count != uint64(3*len(values)) || r.Sum != sum {
			t.Fatalf("count %d and sum %d, want %d and %d", r.Count, r.Sum, 3*len(values), sum)
		}
		for _, bound := range Bounds(0, math.MaxInt64) {
			var want uint64
			for _, value := range values {
				if value <= bound {
					want += 3
				}
			}
			if got := r.AtMost(bound); got != want {
				t.Fatalf("%d values up to %d, want %d", got, bound, want)
			}
		}
		if h.Reset(); h.Read() != (Reading{}) {
			t.Fatalf("after Reset: %+v", h.Read())
		}
	})
}
