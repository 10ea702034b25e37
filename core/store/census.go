package store

import (
	"iter"

	"holdfast/core/locks"
	"holdfast/core/topics"
	"holdfast/core/waiters"
)

// Counts are the figures that take no time to find.
type Counts struct {
	Keys                              int64 // with those that have expired and are yet to be removed
	ExpiredKeys                       int64 // removed since the last TakeCounts
	Channels, Patterns, ShardChannels int64
}

// TakeCounts changes nothing that a command or a snapshot can see.
func (s *Store) TakeCounts() Counts {
	counts := Counts{
		ExpiredKeys:   s.expiredKeys,
		Channels:      int64(s.topics.Count(topics.Channel)),
		Patterns:      int64(s.topics.Count(topics.Pattern)),
		ShardChannels: int64(s.topics.Count(topics.Shard)),
	}
	for i := range s.dbs {
		counts.Keys += int64(s.dbs[i].keys.Len())
	}
	s.expiredKeys = 0
	return counts
}

// Locks returns the table of locks, for looking only.
func (s *Store) Locks() *locks.Table { return &s.locks }

// LockLines yields the line of each lock that has waiters, and its length.
func (s *Store) LockLines() iter.Seq2[waiters.Line, int] { return s.waiters.Lengths(lockSpace) }
