// Package gcpace keeps the garbage collector from running all the time on a small heap.
//
// Go collects whenever the heap has doubled. A node with little data and many
// writes gets there dozens of times a second. Here the heap may also grow by a
// fixed allowance, if that is more. The runtime's memory limit holds regardless.
package gcpace

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	defaultPercent = 100
	// leastHeapBytes is what the runtime applies the percentage to, if less is live.
	leastHeapBytes = 4 << 20
)

// Allow lets at least that much garbage gather between two collections, for the
// rest of the process's life. It does nothing if GOGC is set. It works only after
// a collection, so it costs an idle process nothing.
func Allow(garbageBytes int64) {
	if os.Getenv("GOGC") == "" {
		pace(garbageBytes, defaultPercent)
	}
}

func pace(garbageBytes int64, current int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := percentFor(garbageBytes, int64(live[0].Value.Uint64()))
	if percent != current { // setting it stops the world
		debug.SetGCPercent(percent)
	}
	// A pointer, since the runtime packs small objects without any together.
	runtime.AddCleanup(new(*byte), func(percent int) { pace(garbageBytes, percent) }, percent)
}

func percentFor(garbageBytes, liveBytes int64) int {
	return max(defaultPercent, int(100*garbageBytes/max(liveBytes, leastHeapBytes)))
}
