package random

import (
	"slices"
	"testing"
)

func TestSourceIsSplitMix64(t *testing.T) {
	var s Source
	for _, want := range []uint64{0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4, 0x06c45d188009454f} {
		if got := s.next(); got != want {
			t.Fatalf("drew %#x, want %#x", got, want)
		}
	}
}

func TestDrawsNeverChange(t *testing.T) {
	// The three numbers above are 0.88, 0.43 and 0.03 of their range.
	if got, want := new(Source).Distinct(3, 10), []int{8, 4, 2}; !slices.Equal(got, want) {
		t.Errorf("drew %v, want %v", got, want)
	}
}

func TestDistinctIsUniform(t *testing.T) {
	const rounds, ordered = 60000, 5 * 4 * 3
	var s Source
	seen := make(map[[3]int]int)
	for range rounds {
		seen[[3]int(s.Distinct(3, 5))]++
	}
	for draw, n := range seen {
		if draw[0] == draw[1] || draw[1] == draw[2] || draw[0] == draw[2] || n < rounds/ordered*85/100 || n > rounds/ordered*115/100 {
			t.Errorf("%v came %d times in %d", draw, n, rounds)
		}
	}
}
