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

// A Clock is elapsed time. The zero value is not running: it has yet to be
// told the time.
type Clock struct {
	mu     sync.Mutex
	baseUs int64
	baseAt time.Time
}

// Now returns elapsed time, or zero if the clock is not running.
func (c *Clock) Now() (elapsedUs int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now()
}

func (c *Clock) now() int64 {
	if c.baseAt.IsZero() {
		return 0
	}
	return c.baseUs + time.Since(c.baseAt).Microseconds()
}

// Follow takes the time that the leader gave in answer to a question asked
// roundTrip ago. The leader's clock now stands between that time and one round
// trip later; this one moves as little as will bring it there.
func (c *Clock) Follow(leaderUs int64, roundTrip time.Duration) {
	c.clamp(leaderUs, leaderUs+roundTrip.Microseconds())
}

// AdvanceTo starts the clock, or moves it on, so that it is at least elapsedUs.
func (c *Clock) AdvanceTo(elapsedUs int64) { c.clamp(elapsedUs, 1<<62) }

func (c *Clock) clamp(earliestUs, latestUs int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now := c.now(); now < earliestUs || now > latestUs {
		c.baseUs, c.baseAt = min(max(now, earliestUs), latestUs), time.Now()
	}
}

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
