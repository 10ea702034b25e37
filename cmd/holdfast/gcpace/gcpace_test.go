package gcpace

import (
	"runtime"
	"testing"
	"time"
)

func percent() int64 { return read("/gc/gogc:percent") }

// collectUntil hangs, and so fails by the test's time-out, if the pace does not follow.
func collectUntil(done func() bool) {
	for !done() {
		runtime.GC()
	}
}

func TestThePaceFollowsTheLiveHeapUnlessGOGCIsSet(t *testing.T) {
	const garbageBytes = 32 << 20
	before := percent()
	t.Setenv("GOGC", "50")
	if Start(2 * garbageBytes); percent() != before {
		t.Fatalf("GOGC was overridden with %d", percent())
	}

	t.Setenv("GOGC", "")
	Start(garbageBytes)
	collectUntil(func() bool { return percent() == 800 })
	data := make([]byte, 2*garbageBytes)
	collectUntil(func() bool { return percent() == defaultPercent })
	runtime.KeepAlive(data)
	collectUntil(func() bool { return percent() == 800 })
}

func TestMemoryIsReleasedOnceAfterALargeBurst(t *testing.T) {
	const mib = 1 << 20
	var allocated, live int64
	var burst []int64 // what is allocated during each of the next sleeps
	var released bool
	r := releaser{
		garbageBytes:   100 * mib,
		allocatedBytes: func() int64 { return allocated },
		liveBytes:      func() int64 { return live },
		sleep:          func(time.Duration) { allocated, burst = allocated+burst[0]*mib, burst[1:] },
		release:        func() { released = true },
	}
	for i, step := range []struct {
		liveMiB  int64
		burstMiB []int64
		releases bool
	}{
		{10, []int64{60, 1}, false},
		{10, []int64{60, 60, 5, 0}, true},
		{10, []int64{1}, false},
		{1000, []int64{200, 0}, false},
		{1000, []int64{200, 0}, true},
	} {
		live, burst, released = step.liveMiB*mib, step.burstMiB, false
		if r.releaseOnceQuiet(); released != step.releases || len(burst) > 0 {
			t.Errorf("step %d: released is %t, with %v of the burst to come", i, released, burst)
		}
	}
}
