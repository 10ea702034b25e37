package server

import (
	"sync/atomic"
	"time"
)

// As in Redis, the pace is the average of the last 1.6 s.
const (
	paceTick  = 100 * time.Millisecond
	paceTicks = 16
)

// A pace tells how fast a total has lately been growing, without a timer:
// whoever is the first to raise the total in a tick marks where it stood.
type pace struct {
	latest atomic.Int64 // the last tick that was marked
	marks  [2 * paceTicks]struct{ tick, total atomic.Int64 }
}

// tickAt counts from 1, so that the zero value has no marks.
func tickAt(uptime time.Duration) int64 { return int64(uptime/paceTick) + 1 }

// mark precedes raising the total.
func (p *pace) mark(uptime time.Duration, total *atomic.Int64) {
	tick, latest := tickAt(uptime), p.latest.Load()
	if tick > latest && p.latest.CompareAndSwap(latest, tick) {
		mark := &p.marks[tick%int64(len(p.marks))]
		mark.total.Store(total.Load())
		mark.tick.Store(tick)
	}
}

func (p *pace) perSecond(uptime time.Duration, total int64) int64 {
	now := tickAt(uptime)
	for tick := max(now-paceTicks, 1); tick <= now; tick++ {
		if mark := &p.marks[tick%int64(len(p.marks))]; mark.tick.Load() == tick {
			window := paceTicks*paceTick + uptime%paceTick
			return int64(float64(max(total-mark.total.Load(), 0))/window.Seconds() + 0.5)
		}
	}
	return 0
}

// reset follows setting the total to zero.
func (p *pace) reset() {
	for i := range p.marks {
		p.marks[i].total.Store(0)
	}
}
