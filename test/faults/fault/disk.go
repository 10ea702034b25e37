package fault

import (
	"time"

	"holdfast/cluster/datadir"
	"holdfast/test/faults/agent"
	"holdfast/test/faults/stage"
)

var disks = []Fault{
	{Name: "power-loss-one", Inject: func(s *stage.Stage) { losePower(s, s.Victim()) }},
	{Name: "power-loss-majority", Inject: func(s *stage.Stage) { losePower(s, s.Group(s.Leader(), s.Tolerated()+1)...) }},
	{Name: "power-loss-all", Inject: func(s *stage.Stage) { losePower(s, s.Founders...) }},
	{Name: "full-disk", Inject: func(s *stage.Stage) { failDisk(s, agent.Trap{Effect: agent.Full}) }},
	{Name: "failed-sync", Inject: func(s *stage.Stage) { failDisk(s, failedSync) }},
	// After a restart of all, the first that a node syncs is a new term.
	{Name: "failed-sync-of-term", Inject: func(s *stage.Stage) {
		n := s.Any()
		s.Kill(s.Nodes()...)
		s.SetTrap(n, failedSync)
		s.Start(s.Founders...)
		s.ExpectExit(n)
	}},
	{Name: "hung-leader-disk", Inject: func(s *stage.Stage) {
		n := s.Leader()
		s.SetTrap(n, agent.Trap{Effect: agent.Hang})
		s.Linger()
		s.ExpectWrites(s.Others(n)...)
	}},
}

var failedSync = agent.Trap{Effect: agent.IOError, Call: agent.Sync, Path: datadir.JournalFile}

// losePower catches each node between a write to its journal and the sync, if it
// makes one soon enough.
func losePower(s *stage.Stage, nodes ...*stage.Node) {
	for _, n := range nodes {
		s.SetTrap(n, agent.Trap{Effect: agent.PowerLoss, Call: agent.Sync, Path: datadir.JournalFile, Within: 30 * time.Millisecond, Seed: s.Uint64()})
	}
	s.ExpectExit(nodes...)
	s.Start(nodes...)
}

// failDisk expects a node to stop rather than go on without its log.
func failDisk(s *stage.Stage, trap agent.Trap) {
	n := s.Victim()
	s.SetTrap(n, trap)
	s.ExpectExit(n)
	s.ExpectWrites(s.Others(n)...)
}
