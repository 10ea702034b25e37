package cluster

import "holdfast/test/harness"

// timing is the default election timeout, unless the race detector is on. That
// makes nodes several times slower, and on a busy machine they would take each
// other for dead.
var timing = func() string {
	if harness.RaceDetector {
		return "--election-timeout=1s"
	}
	return "--election-timeout=250ms"
}()
