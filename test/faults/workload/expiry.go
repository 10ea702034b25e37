package workload

import (
	"strconv"
	"time"

	"holdfast/test/faults/history"
)

// expiry writes keys that live for a second or so, and a few for half an hour,
// and watches them go. It also asks for the time.
var expiry = Workload{
	Name: "expiry",
	Work: func(s *Session) {
		ttl := time.Duration(20+s.IntN(1500)) * time.Millisecond
		if s.IntN(10) == 0 {
			ttl = 30 * time.Minute
		}
		s.send(command("SET", s.key(1), s.unique(), "GET", "PX", strconv.FormatInt(ttl.Milliseconds(), 10)))
	},
	Watch: func(s *Session) {
		const recentKeys = 60
		s.burst(func() []string {
			if s.IntN(20) == 0 {
				return command("TIME")
			}
			return command("GET", s.run.keyAt(max(0, s.run.Turns()-s.Int64N(recentKeys))))
		})
	},
	Audit: get,
	Check: func(ops []history.Op) *history.Violation {
		if ops[0].Name() == "TIME" {
			return checkTime(ops)
		}
		return checkRegister(ops)
	},
}

// checkTime requires that the cluster's time keeps pace with the clients'. The
// limit is far below a wrong clock's hour, and above the downtime that a round
// may lose when it restarts without a majority of right clocks.
func checkTime(ops []history.Op) *history.Violation {
	const limit = 5 * time.Minute
	var first *history.Op
	for _, op := range ops {
		if !succeeded(op) {
			continue
		}
		if first == nil {
			first = &op
		}
		passed := time.Duration(number(op.Reply.Items[0])-number(first.Reply.Items[0])) * time.Second
		if (passed - (op.Return - first.Return)).Abs() > limit {
			return history.Violated("the cluster's time jumped", *first, op)
		}
	}
	return nil
}
