package replica

import (
	"sync/atomic"

	"holdfast/cluster/api"
	"holdfast/cluster/histogram"
	"holdfast/fsm"
)

// Meters count a replica's work with snapshots.
type Meters struct {
	Snapshots histogram.Histogram // the time to write one
	Loads     atomic.Int64
}

// recount needs the machine to itself.
func (p *Progress) recount(m *fsm.Machine) {
	counts := m.TakeCounts()
	counts.ExpiredKeys += p.Counts.ExpiredKeys
	p.Counts = api.Counts(counts)
}
