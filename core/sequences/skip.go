package sequences

import (
	"slices"

	"holdfast/core/tree"
)

// Skip passes over so many IDs, or over all that are left. It reports whether
// that took the last one.
func (s *Sequence) Skip(steps int64) (exhausted bool) {
	// A timed sequence that starts later starts at the clock, above all earlier IDs.
	if steps == 0 || s.Timed && !s.Used || s.spent() {
		return false
	}
	if _, fits := s.Reserve(steps, 0); !fits {
		s.Used, s.Last = true, s.Start+int64(s.stepsAbove(s.Start))*s.Step
	}
	return s.spent()
}

func (s *Sequence) spent() bool { return s.Used && s.stepsAbove(s.Last) == 0 }

// Skipped returns the steps of all calls of Skip together.
func (t *Table) Skipped() int64 { return t.skipped }

// Begin returns the sequence for a name that the table lacks. The name may have
// been in use in a history that was lost, so it starts past every skip.
func (t *Table) Begin(settings Settings) Sequence {
	s := Sequence{Settings: settings}
	s.Skip(t.skipped)
	return s
}

// An Exhausted is a sequence as it was before a skip took its last ID.
type Exhausted struct {
	DB   int
	Name string
	Sequence
}

// Skip makes every sequence skip, and those that begin later too. It returns
// how many there are. The sum of all steps must fit an int64.
func (t *Table) Skip(epoch tree.Epoch, steps int64) (count int, exhausted []Exhausted) {
	t.skipped += steps
	for db := range t.dbs {
		for _, name := range slices.Sorted(t.Names(db)) {
			before, _ := t.Find(db, name)
			after := before
			if after.Skip(steps) {
				exhausted = append(exhausted, Exhausted{db, name, before})
			}
			t.Put(epoch, db, name, after)
			count++
		}
	}
	return count, exhausted
}
