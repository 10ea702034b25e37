package workload

import (
	"strconv"

	"holdfast/test/faults/history"
)

// scripted is a counter that scripts read and then write, which adds up only if
// each is one step. What they leave beside it differs if the replicas do.
var scripted = Workload{
	Name: "script",
	Work: func(s *Session) {
		key := s.key(counterTurns)
		s.burst(func() []string {
			if s.IntN(4) == 0 {
				return command("EVAL_RO", readScript, "1", key)
			}
			return command("EVAL", addScript, "1", key, strconv.Itoa(1+s.IntN(3)))
		})
	},
	Watch: func(s *Session) { s.Do("EVAL_RO", readScript, "1", s.key(counterTurns)) },
	Audit: get,
	Check: checkScripted,
}

const (
	readScript = `return redis.call("GET", KEYS[1])`
	addScript  = `local total = (redis.call("GET", KEYS[1]) or 0) + ARGV[1]
redis.call("SET", KEYS[1], total)
redis.call("SET", "script-trace", cjson.encode{math.random(), tostring({}), redis.call("TIME"), {a = 1, b = 2, c = 3}})
return total`
)

func checkScripted(ops []history.Op) *history.Violation {
	var t tally
	for _, op := range ops {
		var amount int64
		if op.Name() == "EVAL" {
			amount = parse(op.Args[4])
		}
		t.add(op, amount, number(op.Reply))
	}
	return t.check()
}
