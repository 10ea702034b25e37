package core

import "holdfast/core/store"

// A Skip describes a State that has skipped ahead.
type Skip = store.Skip

// Skip passes over so many fencing tokens and IDs, which a lost history may have
// given out. After an error nothing has changed. Steps is not negative.
func (s *State) Skip(steps int64) (Skip, error) { return s.store.Skip(steps) }

// Leases counts the grants that hold at an elapsed time, and returns the latest of their deadlines.
func (s *State) Leases(nowUs int64) (count int, untilUs int64) { return s.store.Leases(nowUs) }
