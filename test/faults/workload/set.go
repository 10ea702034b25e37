package workload

import (
	"fmt"

	"holdfast/test/faults/history"
)

// set adds unique members and pops random ones. It adds more than it pops, so
// replicas that drew differently have different digests.
var set = Workload{
	Name: "set",
	Work: func(s *Session) {
		key := s.key(100)
		s.burst(func() []string {
			if s.IntN(3) == 0 {
				return command("SPOP", key)
			}
			return command("SADD", key, s.unique())
		})
	},
	Audit: func(key string) [][]string { return [][]string{{"SMEMBERS", key}} },
	Check: func(ops []history.Op) *history.Violation {
		return checkNothingLost(ops, writesByValue(ops, "SADD"), "SPOP", "SMEMBERS")
	},
}

// checkNothingLost requires that each value is popped once or is left at the
// last audit, unless a pop of unknown outcome took it.
func checkNothingLost(ops []history.Op, added writes, pop, audit string) *history.Violation {
	var last history.Op
	unknownPops := 0
	for _, op := range ops {
		switch {
		case op.Name() == audit && succeeded(op):
			last = op
		case op.Name() == pop && op.Outcome == history.Unknown:
			unknownPops++
		case op.Name() == pop && succeeded(op) && !op.Reply.IsNull():
			if _, violation := added.claim(popped(op), op); violation != nil {
				return violation
			}
		}
	}
	for _, value := range texts(last.Reply) {
		if _, violation := added.claim(value, last); violation != nil {
			return violation
		}
	}
	if lost := added.unclaimed(); len(lost) > unknownPops {
		return history.Violated(fmt.Sprintf("%d acknowledged values are gone, and only %d pops have unknown outcomes", len(lost), unknownPops), lost[:min(len(lost), 5)]...)
	}
	return nil
}

// popped returns the value in a reply, which for BLPOP follows the key.
func popped(op history.Op) string {
	if items := op.Reply.Items; len(items) > 0 {
		return items[len(items)-1].Text
	}
	return op.Reply.Text
}
