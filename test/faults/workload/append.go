package workload

import (
	"fmt"
	"slices"

	"holdfast/test/faults/history"
)

// appends pushes unique values onto a list, and reads it. The final list is the
// order of all writes, so even those of unknown outcome are checked exactly.
var appends = Workload{
	Name: "append",
	Work: func(s *Session) {
		key := s.key(appendTurns)
		s.burst(func() []string {
			if s.IntN(8) == 0 {
				return wholeList(key)[0]
			}
			return command("RPUSH", key, s.unique())
		})
	},
	Watch: func(s *Session) { s.Do("LLEN", s.key(appendTurns)) },
	Audit: wholeList,
	Check: checkAppends,
}

const appendTurns = 40

func wholeList(key string) [][]string { return [][]string{{"LRANGE", key, "0", "-1"}} }

func checkAppends(ops []history.Op) *history.Violation {
	var longest history.Op
	for _, op := range ops {
		if succeeded(op) && op.Name() == "LRANGE" && len(op.Reply.Items) >= len(longest.Reply.Items) {
			longest = op
		}
	}
	list := texts(longest.Reply)
	pushes := writesByValue(ops, "RPUSH")
	var order []ranked
	for i, value := range list {
		push, violation := pushes.claim(value, longest)
		if violation != nil {
			return violation
		}
		if succeeded(push) && push.Reply.Int != int64(i+1) {
			return history.Violated(fmt.Sprintf("%s is element %d, which is not what its push was told", value, i+1), push, longest)
		}
		order = append(order, writeOf(int64(i+1), push))
	}
	if lost := pushes.unclaimed(); len(lost) > 0 {
		return history.Violated("an acknowledged push is lost", lost[0], longest)
	}
	for _, op := range ops {
		if !succeeded(op) || op.Name() == "RPUSH" {
			continue
		}
		length := op.Reply.Int + int64(len(op.Reply.Items)) // of LLEN or LRANGE
		if length > int64(len(list)) || !slices.Equal(texts(op.Reply), list[:len(op.Reply.Items)]) {
			return history.Violated("a read saw what is not the start of the final list", op, longest)
		}
		order = append(order, readOf(length, op))
	}
	return checkOrder(order)
}
