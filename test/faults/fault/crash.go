package fault

import (
	"errors"
	"strings"

	"holdfast/cluster/datadir"
	"holdfast/test/faults/agent"
	"holdfast/test/faults/stage"
)

var crashes = []Fault{
	{Name: "kill-leader", Inject: func(s *stage.Stage) { killOne(s, s.Leader()) }},
	{Name: "kill-follower", Inject: func(s *stage.Stage) { killOne(s, s.Follower()) }},
	{Name: "kill-majority", Inject: func(s *stage.Stage) {
		s.Kill(s.Group(s.Victim(), s.Tolerated()+1)...)
		s.Outlast()
	}},
	{Name: "kill-all", Inject: func(s *stage.Stage) {
		s.Kill(s.Nodes()...)
		s.Linger()
		s.Start(s.Founders...)
	}},
	{Name: "kill-in-snapshot", Inject: func(s *stage.Stage) {
		crashWhileCompacting(s, agent.Trap{Path: datadir.SnapshotDir, Skip: s.IntN(snapshotCalls)})
	}},
	{Name: "kill-in-compaction", Inject: func(s *stage.Stage) { crashWhileCompacting(s, agent.Trap{Call: agent.Sweep}) }},
	{Name: "kill-in-move", Inject: func(s *stage.Stage) {
		n := s.Victim()
		crashAt(s, n, agent.Trap{Call: agent.Move})
		s.ExpectExit(n)
	}},
	{Name: "kill-in-install", Inject: crashWhileInstalling},
	{Name: "kill-joiner", First: true, Inject: func(s *stage.Stage) {
		const firstStartCalls = 30 // up to the joiner's first appends
		crashAt(s, s.Spare, agent.Trap{Skip: s.IntN(firstStartCalls)})
		s.Join()
		s.Expect("the joiner to end", func() error {
			if s.PressJoin(); s.Spare.Up() {
				return errors.New("it runs")
			}
			return nil
		})
		s.Start(s.Spare)
	}},
	{Name: "kill-leader-in-join", Inject: func(s *stage.Stage) {
		step := []string{"admitting a learner", "becomes a voter"}[s.IntN(2)]
		count := func(n *stage.Node) int { return strings.Count(n.Log(), step) }
		before := map[*stage.Node]int{}
		for _, n := range s.Founders {
			before[n] = count(n)
		}
		s.Join()
		s.Expect("the leader to log "+step, func() error {
			for _, n := range s.Founders {
				if count(n) > before[n] {
					s.Kill(n)
					return nil
				}
			}
			s.PressJoin()
			return errors.New("none has")
		})
	}},
	{Name: "rolling-restart", First: true, Inject: func(s *stage.Stage) {
		for _, n := range s.Others() {
			s.Stop(n)
			s.Start(n)
			s.ExpectWrites(n)
		}
	}},
}

// snapshotCalls is the least that writing a snapshot takes: create, write the
// body and the header, sync, rename, sync the folder.
const snapshotCalls = 6

func killOne(s *stage.Stage, n *stage.Node) {
	s.Kill(n)
	s.ExpectWrites(s.Others(n)...)
}

// crashAt makes a trap end the node, by kill -9 or a power loss.
func crashAt(s *stage.Stage, n *stage.Node, trap agent.Trap) {
	trap.Effect, trap.Seed = []agent.Effect{agent.Kill, agent.PowerLoss}[s.IntN(2)], s.Uint64()
	s.SetTrap(n, trap)
}

func crashWhileCompacting(s *stage.Stage, trap agent.Trap) {
	n := s.Victim()
	crashAt(s, n, trap)
	s.Expect(n.ID+" to end in a snapshot", func() error {
		if !n.Up() {
			return nil
		}
		_, err := n.Ask(askTimeout, "RAFT", "SNAPSHOT")
		return errors.Join(errors.New("it runs"), err)
	})
	s.Start(n)
}

func crashWhileInstalling(s *stage.Stage) {
	n := s.Follower()
	s.Kill(n)
	leaveBehind(s, n)
	crashAt(s, n, agent.Trap{Path: datadir.SnapshotDir + "/", Skip: s.IntN(snapshotCalls - 1)})
	s.Start(n)
	s.ExpectExit(n)
	s.Start(n)
}

// leaveBehind makes the others compact away entries that n lacks.
func leaveBehind(s *stage.Stage, n *stage.Node) {
	const entries = 100 // more than RAFT SNAPSHOT keeps
	others, written := s.Others(n), 0
	s.Expect("writes without "+n.ID, func() error {
		for ; written < entries; written++ {
			if _, err := others[0].Ask(askTimeout, "INCR", "probe"); err != nil {
				return err
			}
		}
		return nil
	})
	for _, other := range others {
		s.Expect("a snapshot on "+other.ID, func() error {
			_, err := other.Ask(askTimeout, "RAFT", "SNAPSHOT")
			return err
		})
	}
}
