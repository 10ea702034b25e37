package replica

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"holdfast/fsm"
)

func TestEntriesWaitForASnapshotOnlyInACrowdedHeap(t *testing.T) {
	for _, test := range []struct {
		name           string
		share          float64
		snapshot, want time.Duration
	}{
		{"no snapshot", 1, 0, 0},
		{"room to spare", 0.8, maxHold / 2, 0},
		{"crowded", 1, maxHold / 2, maxHold / 2},
		{"crowded, with a slow disk", 1, time.Hour, maxHold},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := crowding{heapShare: func() float64 { return test.share }}
			if test.snapshot > 0 {
				defer time.AfterFunc(test.snapshot, c.begin()).Stop()
			}
			began := time.Now()
			if c.hold(); time.Since(began) != test.want {
				t.Errorf("%s: held for %v, want %v", test.name, time.Since(began), test.want)
			}
		})
	}
}

func TestAMarkedStateIsKeptNoLongerThanNeeded(t *testing.T) {
	l, state := newListeners(), new(fsm.Snapshot)
	l.Marked(1, state)
	l.Marked(2, state)
	l.forgetMarksIf(func() bool { return false })
	if l.takeMarked(1) != state || l.takeMarked(1) != nil {
		t.Error("a state is not kept until its digest, or is kept after it")
	}
	l.forgetMarksIf(func() bool { return true })
	if l.takeMarked(2) != nil {
		t.Error("a state is kept though memory is short")
	}
}

func TestABackupIsGivenUpOnlyInAFullHeapThatHasGrown(t *testing.T) {
	for _, test := range []struct {
		from, to float64
		want     bool
	}{{0.4, 0.85, false}, {0.4, 0.95, true}, {0.92, 0.95, false}, {0.92, 0.99, true}} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			share, givenUp := test.from, false
			c := crowding{heapShare: func() (now float64) { now, share = share, test.to; return now }}
			if c.watch(ctx, func() { givenUp = true }); givenUp != test.want {
				t.Errorf("from %v to %v of the heap: given up: %t", test.from, test.to, givenUp)
			}
		})
	}
}
