// Package gcpace fits the garbage collector to a node's load.
//
// Go collects whenever the heap has doubled. A node with little data and many
// writes gets there dozens of times a second, so here the heap may also grow by
// a fixed allowance, if that is more. And Go keeps the memory of a burst for
// minutes, so here it is given back once the burst is over. The runtime's memory
// limit holds regardless.
package gcpace

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	defaultPercent = 100
	// leastHeapBytes is what the runtime applies the percentage to, if less is live.
	leastHeapBytes = 4 << 20

	// A burst is over when less than quietBytes are allocated in quietTime.
	quietBytes = 2 << 20
	quietTime  = 2 * time.Second
)

// Start lets at least that much garbage gather between two collections, for the
// rest of the process's life. It does nothing if GOGC is set. Only a collection
// sets it to work, so it costs an idle process nothing.
func Start(garbageBytes int64) {
	if os.Getenv("GOGC") != "" {
		return
	}
	collected := make(chan struct{}, 1)
	pace(garbageBytes, collected)
	r := releaser{
		garbageBytes: garbageBytes, allocatedBytes: allocatedBytes, liveBytes: liveBytes,
		sleep: time.Sleep, release: release,
	}
	go func() {
		for range collected {
			r.releaseOnceQuiet()
		}
	}()
}

// pace runs again after each collection.
func pace(garbageBytes int64, collected chan<- struct{}) {
	debug.SetGCPercent(max(defaultPercent, int(100*garbageBytes/max(liveBytes(), leastHeapBytes))))
	// A pointer, since the runtime packs small objects without any together.
	runtime.AddCleanup(new(*byte), func(garbageBytes int64) {
		pace(garbageBytes, collected)
		select {
		case collected <- struct{}{}:
		default:
		}
	}, garbageBytes)
}

// release leaves it to the runtime's own slow pace on a single core, where
// giving a GiB back at once stops the process for most of 100 ms.
func release() {
	if runtime.GOMAXPROCS(0) == 1 {
		runtime.GC()
		return
	}
	debug.FreeOSMemory()
}

func liveBytes() int64 { return read("/gc/heap/live:bytes") }

func allocatedBytes() int64 { return read("/gc/heap/allocs:bytes") }

func read(metric string) int64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// A releaser gives the memory of a burst back to the system.
type releaser struct {
	garbageBytes              int64
	allocatedBytes, liveBytes func() int64
	sleep                     func(time.Duration)
	release                   func()

	releasedAt int64 // allocatedBytes then
}

func (r *releaser) releaseOnceQuiet() {
	allocated := r.allocatedBytes()
	for busy := true; busy; {
		r.sleep(quietTime)
		before := allocated
		allocated = r.allocatedBytes()
		busy = allocated-before >= quietBytes
	}
	// Releasing takes a collection, which a little garbage is not worth.
	if allocated-r.releasedAt > max(r.garbageBytes, r.liveBytes()/4) {
		r.release()
		r.releasedAt = allocated
	}
}
