package store

import "math"

// A Moment is a time on the cluster's two clocks. Elapsed time is not negative
// and never jumps. Wall time is ElapsedUs + WallOffsetUs.
type Moment struct{ ElapsedUs, WallOffsetUs int64 }

// WallUs returns the Unix time in microseconds.
func (m Moment) WallUs() int64 { return saturatingAdd(m.ElapsedUs, m.WallOffsetUs) }

// ElapsedUsAfter returns the elapsed time once ms have gone by, or the largest there is.
func (m Moment) ElapsedUsAfter(ms int64) int64 {
	if ms > math.MaxInt64/1000 {
		return math.MaxInt64
	}
	return saturatingAdd(m.ElapsedUs, ms*1000)
}

// A Deadline is the last millisecond of elapsed time in which a key exists.
// Milliseconds give it the whole range that Redis accepts.
type Deadline int64

// Never is the deadline of a key that does not expire. It is after all others.
const Never Deadline = math.MaxInt64

// After returns the deadline ms from now.
func (m Moment) After(ms int64) Deadline { return deadline(saturatingAdd(m.ElapsedUs/1000, ms)) }

// AtUnixMs returns the deadline at a wall time. The offset is rounded down, so
// that no key expires early.
func (m Moment) AtUnixMs(ms int64) Deadline { return deadline(saturatingAdd(ms, -m.wallOffsetMs())) }

// UnixMs is the inverse of AtUnixMs.
func (d Deadline) UnixMs(now Moment) int64 { return saturatingAdd(int64(d), now.wallOffsetMs()) }

func (m Moment) wallOffsetMs() int64 {
	offsetMs := m.WallOffsetUs / 1000
	if m.WallOffsetUs%1000 < 0 {
		offsetMs--
	}
	return offsetMs
}

// RemainingMs returns the time from now until d.
func (d Deadline) RemainingMs(now Moment) int64 { return int64(d) - now.ElapsedUs/1000 }

func deadline(elapsedMs int64) Deadline { return min(Deadline(max(elapsedMs, -1)), Never-1) }

func (d Deadline) passed(now Moment) bool { return d.RemainingMs(now) < 0 }

// passesAtUs returns the first elapsed time at which d has passed.
func (d Deadline) passesAtUs() int64 { return Moment{ElapsedUs: 1000}.ElapsedUsAfter(int64(d)) }

func saturatingAdd(a, b int64) int64 {
	switch sum := a + b; {
	case b > 0 && sum < a:
		return math.MaxInt64
	case b < 0 && sum > a:
		return math.MinInt64
	default:
		return sum
	}
}
