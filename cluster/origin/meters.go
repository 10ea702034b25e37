package origin

import "holdfast/cluster/histogram"

// Meters measure an Origin's batches of writes.
type Meters struct {
	Commits               histogram.Histogram // the time from making one to having its results
	BatchRuns, BatchBytes histogram.Histogram
}

// noteCommit leaves out the batches that carry no client's commands.
func (m *Meters) noteCommit(f *flight) {
	if len(f.calls) == 0 {
		return
	}
	m.Commits.AddSince(f.began)
	m.BatchRuns.Add(int64(len(f.calls)), 1)
	m.BatchBytes.Add(int64(f.bytes), 1)
}
