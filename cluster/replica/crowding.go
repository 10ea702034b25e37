package replica

import (
	"context"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// A snapshot keeps the old version of all that changes until it is written. As the
// heap nears the runtime's limit, its writer first stops resting, and then entries
// wait for it: a pause is better than being killed for memory.
const (
	hurryShare = 0.7
	holdShare  = 0.9
	// maxHold lets entries through now and then, however slow the snapshot.
	maxHold = time.Second

	// A backup goes at its client's pace, so nothing waits for it: it is given up
	// in a full heap, if that has grown by this share since it began.
	backupShare         = 0.05
	backupCheckInterval = 20 * time.Millisecond
)

// crowding is how a snapshot and the entries after it share a heap that is nearly full.
type crowding struct {
	heapShare func() float64
	written   atomic.Pointer[chan struct{}] // closed when the snapshot under way ends; nil without one
}

// begin notes a snapshot, until end is called.
func (c *crowding) begin() (end func()) {
	written := make(chan struct{})
	c.written.Store(&written)
	return func() {
		c.written.Store(nil)
		close(written)
	}
}

func (c *crowding) hurries() bool { return c.heapShare() > hurryShare }
func (c *crowding) full() bool    { return c.heapShare() > holdShare }

// hold precedes applying entries.
func (c *crowding) hold() {
	if written := c.written.Load(); written != nil && c.full() {
		select {
		case <-*written:
		case <-time.After(maxHold):
		}
	}
}

// watch calls giveUp if the heap fills before ctx ends.
func (c *crowding) watch(ctx context.Context, giveUp func()) {
	limit := max(holdShare, c.heapShare()+backupShare)
	for tick := time.Tick(backupCheckInterval); c.heapShare() <= limit; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
	giveUp()
}

// heapShare returns how much of the runtime's memory limit the last collection found in use.
func heapShare() float64 {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/gomemlimit:bytes"}}
	metrics.Read(samples)
	return float64(samples[0].Value.Uint64()) / float64(samples[1].Value.Uint64())
}
