package workload

import (
	"cmp"
	"slices"

	"holdfast/test/faults/history"
)

// writes are the commands that put unique values into a collection, and the
// commands that found those there.
type writes struct {
	byValue  map[string]history.Op
	claimant map[string]history.Op
}

// writesByValue finds the commands of that name, whose last argument is the value.
func writesByValue(ops []history.Op, name string) writes {
	w := writes{map[string]history.Op{}, map[string]history.Op{}}
	for _, op := range ops {
		if op.Name() == name {
			w.byValue[op.Args[len(op.Args)-1]] = op
		}
	}
	return w
}

// claim returns the write of a value that a command found. Each may be found once.
func (w writes) claim(value string, by history.Op) (history.Op, *history.Violation) {
	write, written := w.byValue[value]
	first, claimed := w.claimant[value]
	w.claimant[value] = by
	switch {
	case !written:
		return write, history.Violated(value+" was never written", by)
	case write.Outcome == history.Failed:
		return write, history.Violated("a command that was refused took effect", write, by)
	case claimed:
		return write, history.Violated(value+" was written once and found twice", write, first, by)
	case by.Return < write.Call:
		return write, history.Violated(value+" was found before it was written", write, by)
	}
	return write, nil
}

// unclaimed returns the acknowledged writes that nobody found, oldest first.
func (w writes) unclaimed() (lost []history.Op) {
	for value, write := range w.byValue {
		if _, claimed := w.claimant[value]; succeeded(write) && !claimed {
			lost = append(lost, write)
		}
	}
	slices.SortFunc(lost, func(a, b history.Op) int { return cmp.Compare(a.Call, b.Call) })
	return lost
}
