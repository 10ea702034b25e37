package replica

import (
	"io"
	"testing"
	"time"
)

func TestASnapshotRestsOnlyWhileItIsAheadOfAGrowingLog(t *testing.T) {
	const pieceBytes = 1000
	now := time.Unix(1, 0)
	var replayBytes int64
	var crowded bool
	w := pacedWriter{
		sink: io.Discard, restedAt: now,
		replayBytes: func() int64 { return replayBytes },
		hurries:     func() bool { return crowded },
		now:         func() time.Time { return now },
		sleep:       func(d time.Duration) { now = now.Add(d) },
	}
	for _, step := range []struct {
		name       string
		logged     int64
		work, rest time.Duration
	}{
		{"no entry yet", 0, time.Millisecond, 0},
		{"an entry", 10, time.Millisecond, restFactor * time.Millisecond},
		{"between entries", 0, time.Millisecond, restFactor * time.Millisecond},
		{"a stall", 10, time.Minute, maxRest},
		{"the entries have stopped", 0, quietAfter, 0},
		{"the log is ahead", 6 * pieceBytes, time.Millisecond, 0},
		{"it has caught up", 10, time.Millisecond, restFactor * time.Millisecond},
		{"memory is short", 10, time.Millisecond, 0},
	} {
		replayBytes, now = replayBytes+step.logged, now.Add(step.work)
		crowded = step.name == "memory is short"
		before := now
		if n, err := w.Write(make([]byte, pieceBytes)); n != pieceBytes || err != nil || now.Sub(before) != step.rest {
			t.Errorf("%s: wrote %d, %v, and rested %v, want %v", step.name, n, err, now.Sub(before), step.rest)
		}
	}
}
