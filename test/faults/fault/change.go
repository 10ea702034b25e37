package fault

import (
	"time"

	"holdfast/test/faults/stage"
)

// Changes are what an operator does to members and leaders. They go on in the
// background, and every mixed episode has one.
var Changes = []Fault{
	{Name: "join", Inject: (*stage.Stage).Join},
	{Name: "leave", Spends: true, Inject: func(s *stage.Stage) {
		n := s.Victim()
		s.MarkLeaving(n)
		s.Command(s.Any(), "RAFT", "LEAVE", n.ID)
	}},
	{Name: "transfer", Inject: func(s *stage.Stage) {
		for range 4 {
			s.Command(s.Any(), "RAFT", "TRANSFER", s.Any().ID)
			time.Sleep(s.Between(0, 200*time.Millisecond))
		}
	}},
}
