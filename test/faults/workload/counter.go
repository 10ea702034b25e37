package workload

import (
	"strconv"
	"strings"

	"holdfast/test/faults/history"
)

// counter adds to a number and reads it. Now and then its pipeline carries a
// value that is too large for one log entry.
var counter = Workload{
	Name: "counter",
	Work: func(s *Session) {
		key := s.key(counterTurns)
		if s.IntN(150) == 0 {
			s.send(command("INCRBY", key, "1"), command("SET", "ballast", ballast), command("INCRBY", key, "1"))
		}
		s.burst(func() []string {
			if s.IntN(4) == 0 {
				return command("GET", key)
			}
			return command("INCRBY", key, strconv.Itoa(1+s.IntN(3)))
		})
	},
	Watch: func(s *Session) { s.Do("GET", s.key(counterTurns)) },
	Audit: get,
	Check: checkCounter,
}

const counterTurns = 100

var ballast = strings.Repeat("b", 530<<10)

func get(key string) [][]string { return [][]string{{"GET", key}} }

func checkCounter(ops []history.Op) *history.Violation {
	var t tally
	for _, op := range ops {
		switch op.Name() {
		case "INCRBY":
			t.add(op, parse(op.Args[2]), number(op.Reply))
		case "GET":
			t.add(op, 0, number(op.Reply))
		}
	}
	return t.check()
}
