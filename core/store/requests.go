package store

import (
	"math"

	"holdfast/core/requests"
)

// sweepIntervalUs gathers the requests that lapse close together, so that they
// do not need a log entry each.
const sweepIntervalUs = 1_000_000

// Recall returns the request that is remembered under an id, in any database, or nil.
func (tx *Tx) Recall(id string) *requests.Request {
	return tx.store.requests.Find(id, tx.now.ElapsedUs)
}

// Remember keeps a copy of a request until its deadline.
func (tx *Tx) Remember(r requests.Request) { tx.store.requests.Put(tx.store.epoch, r) }

func (s *Store) nextSweepUs() int64 {
	deadlineUs, ok := s.requests.EarliestDeadlineUs()
	if !ok {
		return math.MaxInt64
	}
	return saturatingAdd(deadlineUs-deadlineUs%sweepIntervalUs, sweepIntervalUs)
}
