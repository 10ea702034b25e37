package fault

import (
	"time"

	"holdfast/test/faults/proxy"
	"holdfast/test/faults/stage"
)

var pauses = []Fault{
	// It wakes up deposed, to reads that were sent after its successor's writes,
	// and for a moment it cannot hear of that.
	{Name: "pause-leader", Inject: func(s *stage.Stage) {
		n := s.Leader()
		s.Pause(n)
		s.ExpectWrites(s.Others(n)...)
		s.Linger()
		impose(s, "delay to", proxy.Rule{Match: to(n), Delay: 50 * time.Millisecond}, n)
		s.Resume(n)
	}},
	{Name: "pause-follower", Inject: func(s *stage.Stage) {
		n := s.Follower()
		s.Pause(n)
		s.ExpectWrites(s.Others(n)...)
	}},
	{Name: "pause-majority", Inject: func(s *stage.Stage) {
		s.Pause(s.Group(s.Victim(), s.Tolerated()+1)...)
		s.Outlast()
	}},
}
