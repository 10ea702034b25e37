package replica

import (
	"io"
	"time"
)

const (
	// restFactor is how many times as long as it has worked a snapshot's writer rests.
	restFactor = 4
	// maxRest keeps a stall of the disk or the process from being multiplied.
	maxRest = 20 * time.Millisecond
	// quietAfter the last entry, nobody is left to make way for.
	quietAfter = 100 * time.Millisecond
)

// A pacedWriter leaves most of the processor and the disk to the log, by resting
// after each piece of a snapshot. It does not rest while no entries come, nor
// while they come faster than it writes, since only its end shortens the log,
// nor while memory is short.
type pacedWriter struct {
	sink        io.Writer
	replayBytes func() int64 // of the entries since the snapshot's
	hurries     func() bool
	now         func() time.Time
	sleep       func(time.Duration)

	writtenBytes int64
	seenBytes    int64 // the latest of replayBytes
	grewAt       time.Time
	restedAt     time.Time
}

func (w *pacedWriter) Write(p []byte) (int, error) {
	n, err := w.sink.Write(p)
	w.writtenBytes += int64(n)
	now := w.now()
	if replayBytes := w.replayBytes(); replayBytes != w.seenBytes {
		w.seenBytes, w.grewAt = replayBytes, now
	}
	if now.Sub(w.grewAt) < quietAfter && w.seenBytes < w.writtenBytes && !w.hurries() {
		w.sleep(min(restFactor*now.Sub(w.restedAt), maxRest))
	}
	w.restedAt = w.now()
	return n, err
}
