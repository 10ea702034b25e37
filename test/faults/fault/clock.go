package fault

import (
	"time"

	"holdfast/test/faults/stage"
)

var clocks = []Fault{
	{Name: "leader-clock-ahead", Spends: true, Inject: func(s *stage.Stage) { skew(s, s.Leader(), time.Hour) }},
	{Name: "leader-clock-behind", Spends: true, Inject: func(s *stage.Stage) { skew(s, s.Leader(), -time.Hour) }},
	{Name: "follower-clock-wrong", Spends: true, Inject: func(s *stage.Stage) { skew(s, s.Follower(), hourEitherWay(s)) }},
	// Here wall clocks decide how much time has passed, and a bare majority is back.
	{Name: "clock-wrong-at-restart", Spends: true, Inject: func(s *stage.Stage) {
		majority := s.Group(s.Any(), s.Tolerated()+1)
		s.Kill(s.Nodes()...)
		s.SetClock(majority[0], hourEitherWay(s))
		s.Start(majority...)
		s.ExpectWrites(majority...)
		s.Command(majority[0], "RAFT", "TRANSFER", majority[0].ID)
		s.Linger()
		s.Start(s.Founders...)
	}},
}

// skew makes a clock wrong while another node is down, and when that returns. The
// wait is longer than the leader takes to look at the clocks.
func skew(s *stage.Stage, n *stage.Node, offset time.Duration) {
	s.SetClock(n, offset)
	other := s.Others(n)[0]
	s.Kill(other)
	time.Sleep(1200 * time.Millisecond)
	s.Start(other)
	s.ExpectWrites(other)
}

func hourEitherWay(s *stage.Stage) time.Duration { return time.Duration(2*s.IntN(2)-1) * time.Hour }
