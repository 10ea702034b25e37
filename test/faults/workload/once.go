package workload

import (
	"slices"

	"holdfast/test/faults/history"
)

// once pushes under ONCE, and repeats a request on other nodes: until it is
// answered, and sometimes after that too.
var once = Workload{
	Name: "once",
	Work: func(s *Session) {
		const retries = 4
		key := s.key(appendTurns)
		for _, op := range s.burst(func() []string {
			id := s.unique()
			return command("ONCE", id, "RPUSH", key, id)
		}) {
			if op.Conn == 0 { // its node is down
				return
			}
			for try := 0; try < retries && (!succeeded(op) || s.IntN(4) == 0); try++ {
				op = s.others[s.IntN(len(s.others))].Do(op.Args...)
			}
		}
	},
	Audit: wholeList,
	Check: checkOnce,
}

// checkOnce makes one push of all the attempts at a request.
func checkOnce(ops []history.Op) *history.Violation {
	var merged []history.Op
	placeOf := map[string]int{}
	for _, op := range ops { // one client makes a request's attempts, one after another
		if op.Name() != "ONCE" {
			merged = append(merged, op)
			continue
		}
		id := op.Args[1]
		op.Args, op.Conn = slices.Clone(op.Args[2:]), 0
		i, isRepeat := placeOf[id]
		if !isRepeat {
			placeOf[id], merged = len(merged), append(merged, op)
			continue
		}
		switch first := merged[i]; {
		case op.Outcome == history.Failed:
		case first.Outcome == history.Failed:
			merged[i] = op
		case first.Outcome == history.Unknown:
			merged[i] = op
			merged[i].Call = first.Call
		case succeeded(op) && op.Reply.Int != first.Reply.Int:
			return history.Violated("a repeat under ONCE got another reply", first, op)
		}
	}
	return checkAppends(merged)
}
