// Package random is the state machine's source of chance: SplitMix64.
//
// Replaying a log must repeat every draw, with any later build too. So the
// algorithms here never change, which the standard library does not promise.
package random

import "math/bits"

// A Source is the generator's whole state. Any value is a good seed.
type Source uint64

func (s *Source) next() uint64 {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Below draws a number from [0, n), with a bias of at most n in 2^64.
func (s *Source) Below(n int) int {
	high, _ := bits.Mul64(s.next(), uint64(n))
	return int(high)
}

// Distinct draws count different numbers from [0, n), in O(count).
func (s *Source) Distinct(count, n int) []int {
	// The first steps of a shuffle, storing only the places that were disturbed.
	moved := make(map[int]int)
	at := func(i int) int {
		if v, ok := moved[i]; ok {
			return v
		}
		return i
	}
	drawn := make([]int, count)
	for i := range drawn {
		j := i + s.Below(n-i)
		drawn[i], moved[j] = at(j), at(i)
	}
	return drawn
}
