package workload

import (
	"strconv"

	"holdfast/test/faults/history"
)

// sequence draws IDs, singly and in blocks. None is given twice, they rise in
// real time, and one is skipped only if a client may have missed its reply.
var sequence = Workload{
	Name: "sequence",
	Work: func(s *Session) {
		name := s.key(100)
		s.burst(func() []string { return command("SEQ.NEXT", name, "COUNT", strconv.Itoa(1+s.IntN(3))) })
	},
	Audit: func(name string) [][]string { return [][]string{{"SEQ.NEXT", name, "COUNT", "1"}} },
	Check: func(ops []history.Op) *history.Violation {
		var t tally
		for _, op := range ops {
			count := parse(op.Option("COUNT"))
			t.add(op, count, number(op.Reply)+count-1)
		}
		return t.check()
	},
}
