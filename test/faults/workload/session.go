package workload

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"

	"holdfast/test/faults/history"
)

var keyPattern = regexp.MustCompile(`^\{[^}]*\}`)

// A Session is one client of a workload.
type Session struct {
	*history.Client
	*rand.Rand
	run      *Run
	watching bool
	others   []*history.Client // of its own, to each node
	made     int               // values so far
	seen     string            // for the workload to keep between turns
}

// key returns the workload's key of the moment. The clients move on to a new one
// after so many turns, which keeps each key's history short.
func (s *Session) key(turns int64) string { return s.run.keyAt(s.run.turns.Load() / turns) }

// unique returns a value that no client of the workload has used before.
func (s *Session) unique() string {
	s.made++
	return fmt.Sprintf("%d.%d", s.ID, s.made)
}

// burst sends one command half of the time, and else a pipeline of a few.
func (s *Session) burst(next func() []string) []history.Op {
	commands := [][]string{next()}
	for range s.IntN(2) * (1 + s.IntN(4)) {
		commands = append(commands, next())
	}
	return s.send(commands...)
}

// send counts as a turn if the cluster answers. So the key stays while it does
// not, and the first commands after a fault meet the last before it.
func (s *Session) send(commands ...[]string) []history.Op {
	ops := s.Pipeline(commands...)
	if slices.ContainsFunc(ops, succeeded) && !s.watching {
		s.run.turns.Add(1)
	}
	return ops
}

func succeeded(op history.Op) bool { return op.Outcome == history.OK }
