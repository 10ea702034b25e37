package workload

import (
	"cmp"
	"slices"

	"holdfast/test/faults/history"
)

// A ranked command is known to have taken effect, and where among the others.
// Commands of equal rank may come in any order.
type ranked struct {
	history.Op
	rank int64
}

// A write that brings a rising number to n comes just before the reads that see n.
func writeOf(n int64, op history.Op) ranked { return ranked{op, 2 * n} }
func readOf(n int64, op history.Op) ranked  { return ranked{op, 2*n + 1} }

// checkOrder requires that ranks agree with real time, and with the order of
// each connection. The latter holds for unknown outcomes too: an UNCERTAIN
// write never applies after a later command of its connection.
func checkOrder(ops []ranked) *history.Violation {
	slices.SortFunc(ops, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.Serial, b.Serial))
	})
	var latest history.Op // to be called, among lower ranks
	lastOfConn := map[int]history.Op{}
	lower := 0
	for _, op := range ops {
		for ; ops[lower].rank < op.rank; lower++ {
			if ops[lower].Call > latest.Call {
				latest = ops[lower].Op
			}
		}
		if succeeded(op.Op) && op.Return < latest.Call {
			return history.Violated("the first command ended before the second began, yet the second did not see it", op.Op, latest)
		}
		if last := lastOfConn[op.Conn]; op.Conn != 0 && last.Serial > op.Serial {
			return history.Violated("a command took effect after a later one of its connection", op.Op, last)
		}
		lastOfConn[op.Conn] = op.Op
	}
	return nil
}
