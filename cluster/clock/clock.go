// Package clock keeps cluster time on one node.
//
// Elapsed time runs every TTL and lease. It advances with the node's monotonic
// clock from what the leader last said, so no wall clock can make it jump
// while the cluster serves. Wall clocks matter in two places, and there only
// what a majority of them agree on: the downtime after a stop of all nodes,
// and the offset that turns elapsed time into wall time.
package clock

import (
	"math"
	"slices"
	"sync"
	"time"
)

// Tolerance is how far wall time may be off before it is corrected.
const Tolerance = 50 * time.Millisecond

// A Clock is elapsed time, as the leader of one term keeps it. It may be behind
// that leader's clock, which makes leases last longer, but never ahead. The zero
// value is not running: it has yet to be told the time.
type Clock struct {
	mu     sync.Mutex
	base   Reading
	baseAt time.Time
}

// A Reading is what a Clock shows. It is zero if that is not running.
type Reading struct {
	Term      uint64 // of the leader that it keeps step with
	ElapsedUs int64
}

// Read returns the present Reading.
func (c *Clock) Read() Reading {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.read()
}

// Now returns elapsed time, or zero if the clock is not running.
func (c *Clock) Now() (elapsedUs int64) { return c.Read().ElapsedUs }

func (c *Clock) read() Reading {
	if c.baseAt.IsZero() {
		return Reading{}
	}
	return Reading{c.base.Term, c.base.ElapsedUs + time.Since(c.baseAt).Microseconds()}
}

// Follow takes what a leader's clock showed, in answer to a question asked roundTrip
// ago. That clock now stands between this time and one round trip later. Within a term,
// this one moves as little as will bring it there. In a new term it starts from the earliest.
func (c *Clock) Follow(leader Reading, roundTrip time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	own, latestUs := c.read(), leader.ElapsedUs+roundTrip.Microseconds()
	switch {
	case leader.Term > own.Term, leader.Term == own.Term && own.ElapsedUs < leader.ElapsedUs:
		c.base, c.baseAt = leader, time.Now()
	case leader.Term == own.Term && own.ElapsedUs > latestUs:
		c.base.ElapsedUs, c.baseAt = latestUs, time.Now()
	}
}

// Lead sets the clock of a new leader.
func (c *Clock) Lead(from Reading) { c.Follow(from, 0) }

// Doubt returns by how much a majority could be ahead, for all that is known of
// the voters that were not heard. It needs a majority to have been.
func Doubt(aheadUs []int64, voters int) int64 {
	unheard := slices.Repeat([]int64{math.MaxInt64}, voters-len(aheadUs))
	return max(Agreed(append(unheard, aheadUs...), voters/2+1), 0)
}

// Agreed returns the error that a majority vouches for. Given by how much each
// voter's wall clock is ahead of some time, it is the largest amount by which
// at least a majority of them are ahead, or else behind; zero if they straddle
// that time or are too few.
func Agreed(aheadUs []int64, majority int) int64 {
	if len(aheadUs) < majority {
		return 0
	}
	sorted := slices.Sorted(slices.Values(aheadUs))
	if ahead := sorted[len(sorted)-majority]; ahead > 0 {
		return ahead
	}
	return min(sorted[majority-1], 0)
}
