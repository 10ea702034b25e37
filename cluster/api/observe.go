package api

import "holdfast/cluster/histogram"

// Activity is what a node has done since it started. Times are in nanoseconds.
type Activity struct {
	Commits    histogram.Reading // from making a batch of writes to having its results
	BatchRuns  histogram.Reading
	BatchBytes histogram.Reading
	Syncs      histogram.Reading // writing one record to the journal, and syncing it

	Snapshots        histogram.Reading // writing one
	SnapshotFailures int64
	SnapshotLoads    int64 // its own at the start, and those that a leader sent

	Elections int64 // terms in which it has found a leader
}

// Counts are figures of a node's replica that take no time to find.
type Counts struct {
	Keys                              int64
	ExpiredKeys                       int64 // since the node started, the replay of its log included
	Channels, Patterns, ShardChannels int64 // that have a subscriber on any node
}
