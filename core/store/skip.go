package store

import (
	"fmt"

	"holdfast/core/sequences"
)

// A Skip describes a store that has skipped ahead.
type Skip struct {
	Steps     int64
	NextToken int64
	Keys      int // some may have expired
	Sequences int
	Exhausted []sequences.Exhausted
}

// Skip passes over so many fencing tokens, and as many IDs of every sequence,
// known or not: a history that was lost may have given them out.
func (s *Store) Skip(steps int64) (Skip, error) {
	next, ok := s.locks.Skip(steps)
	if !ok {
		return Skip{}, fmt.Errorf("a skip of %d would use up the fencing tokens, which stay below 2^53", steps)
	}
	skip := Skip{Steps: steps, NextToken: next}
	// The tokens have had every skip too, so the sum of all is below 2^53.
	skip.Sequences, skip.Exhausted = s.sequences.Skip(s.epoch, steps)
	for i := range s.dbs {
		skip.Keys += s.dbs[i].keys.Len()
	}
	return skip, nil
}

// Leases counts the grants that hold at an elapsed time, and returns the latest of their deadlines.
func (s *Store) Leases(nowUs int64) (count int, untilUs int64) { return s.locks.Leases(nowUs) }

// Skipped returns the steps of all skips together.
func (v *View) Skipped() int64 { return v.store.sequences.Skipped() }

// BeginSequence returns the sequence for a new name, which is past every skip.
func (v *View) BeginSequence(settings sequences.Settings) sequences.Sequence {
	return v.store.sequences.Begin(settings)
}

// Now returns the time at which the store was frozen.
func (f *Frozen) Now() Moment { return f.contents.now }
