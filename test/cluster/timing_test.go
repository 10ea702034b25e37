package cluster

import (
	"time"

	"holdfast/test/harness"
)

// electionTimeout is the default, unless the race detector is on. That makes
// nodes several times slower, and on a busy machine they would take each other
// for dead.
var electionTimeout = func() time.Duration {
	if harness.RaceDetector {
		return time.Second
	}
	return 250 * time.Millisecond
}()

var timing = "--election-timeout=" + electionTimeout.String()
