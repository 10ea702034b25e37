package workload

import (
	"cmp"
	"fmt"
	"slices"

	"holdfast/test/faults/history"
)

// A tally is the history of a number that starts at zero and only rises.
type tally struct {
	known   []step
	unknown []step
}

// A step raised the number by amount, to total. A read has no amount.
type step struct {
	history.Op
	amount, total int64
}

func (t *tally) add(op history.Op, amount, total int64) {
	switch op.Outcome {
	case history.OK:
		t.known = append(t.known, step{op, amount, total})
	case history.Unknown:
		t.unknown = append(t.unknown, step{Op: op, amount: amount})
	case history.Failed:
	}
}

// check requires that no two steps cover the same number, that steps of unknown
// outcome can account for what none covers, and that the order is possible.
func (t *tally) check() *history.Violation {
	slices.SortFunc(t.known, func(a, b step) int {
		return cmp.Or(cmp.Compare(a.total, b.total), cmp.Compare(b.amount, a.amount))
	})
	var order []ranked
	var last step
	var uncovered int64
	for _, s := range t.known {
		gap := s.total - s.amount - last.total
		if gap < 0 {
			return history.Violated("two commands were given the same number, or one saw half of another", last.Op, s.Op)
		}
		uncovered += gap
		if possible := t.unknownBefore(s); uncovered > possible {
			return history.Violated(fmt.Sprintf("%d was added that no acknowledged command added, and those of unknown outcome explain only %d", uncovered, possible), s.Op)
		}
		if last = s; s.amount > 0 {
			order = append(order, writeOf(s.total, s.Op))
		} else {
			order = append(order, readOf(s.total, s.Op))
		}
	}
	return checkOrder(order)
}

func (t *tally) unknownBefore(s step) (amount int64) {
	for _, u := range t.unknown {
		if u.Call <= s.Return {
			amount += u.amount
		}
	}
	return amount
}
