// Package histogram counts durations and sizes by magnitude, at the cost of two
// atomic additions for any number of equal values. One Histogram serves every
// reader: each takes the buckets that it has use for.
package histogram

import (
	"slices"
	"sync/atomic"
	"time"
)

// bounds are the buckets' upper limits, inclusive. As nanoseconds they reach 500 s.
var bounds = [...]int64{
	1, 2, 5, 10, 20, 50, 100, 200, 500,
	1e3, 2e3, 5e3, 1e4, 2e4, 5e4, 1e5, 2e5, 5e5,
	1e6, 2e6, 5e6, 1e7, 2e7, 5e7, 1e8, 2e8, 5e8,
	1e9, 2e9, 5e9, 1e10, 2e10, 5e10, 1e11, 2e11, 5e11,
}

// A Histogram is safe for concurrent use. The zero value is empty.
type Histogram struct {
	buckets [len(bounds) + 1]atomic.Uint64 // the last has no limit
	sum     atomic.Int64
}

// Add counts a value so many times.
func (h *Histogram) Add(value int64, times int) {
	bucket, _ := slices.BinarySearch(bounds[:], value)
	h.buckets[bucket].Add(uint64(times))
	h.sum.Add(value * int64(times))
}

// AddSince counts the nanoseconds since began.
func (h *Histogram) AddSince(began time.Time) { h.Add(int64(time.Since(began)), 1) }

// Reset forgets every value.
func (h *Histogram) Reset() {
	for i := range h.buckets {
		h.buckets[i].Store(0)
	}
	h.sum.Store(0)
}

// A Reading is a Histogram at one moment.
type Reading struct {
	Count uint64
	Sum   int64

	atMost [len(bounds)]uint64
}

// Read returns what has been counted. The sum may lag behind by the Adds under way.
func (h *Histogram) Read() Reading {
	r := Reading{Sum: h.sum.Load()}
	for i := range bounds {
		r.Count += h.buckets[i].Load()
		r.atMost[i] = r.Count
	}
	r.Count += h.buckets[len(bounds)].Load()
	return r
}

// AtMost returns how many values did not exceed a bound, which is one of Bounds.
func (r *Reading) AtMost(bound int64) uint64 { return r.atMost[slices.Index(bounds[:], bound)] }

// Bounds returns the buckets' limits from least to most, inclusive: 1, 2 and 5
// times each power of ten.
func Bounds(least, most int64) []int64 {
	return slices.DeleteFunc(slices.Clone(bounds[:]), func(bound int64) bool { return bound < least || bound > most })
}
