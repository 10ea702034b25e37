// Package beat times a node's periodic duties so that they fall together.
//
// Waking the process costs far more than most duties do, so an idle node is
// cheapest if it wakes once for all of them.
package beat

import "time"

var first = time.Now()

// Until returns how long it is to the next multiple of period, counted from the start of the process.
func Until(period time.Duration) time.Duration {
	// A simulated clock may stand before the start of the process.
	return period - (time.Since(first)%period+period)%period
}
