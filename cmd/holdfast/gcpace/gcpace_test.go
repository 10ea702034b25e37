package gcpace

import (
	"runtime"
	"runtime/metrics"
	"testing"
)

func percent() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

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
	if Allow(2 * garbageBytes); percent() != before {
		t.Fatalf("GOGC was overridden with %d", percent())
	}

	t.Setenv("GOGC", "")
	Allow(garbageBytes)
	collectUntil(func() bool { return percent() == 800 })
	data := make([]byte, 2*garbageBytes)
	collectUntil(func() bool { return percent() == defaultPercent })
	runtime.KeepAlive(data)
	collectUntil(func() bool { return percent() == 800 })
}
