package stage

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"holdfast/test/faults/agent"
	"holdfast/test/harness"
)

// Command sends an admin command in the background. Its outcome shows, if at all,
// in the state of the cluster.
func (s *Stage) Command(through *Node, command ...string) {
	s.Note("%s through %s", strings.Join(command, " "), through)
	s.background.Go(func() { _, _ = through.Ask(harness.Patience, command...) })
}

// Join starts the spare as a new member, by its flags or by command.
func (s *Stage) Join() {
	n := s.Spare
	if n.member {
		return
	}
	n.member = true
	if s.IntN(2) == 0 {
		var addrs []string
		for _, founder := range s.Others() {
			addrs = append(addrs, founder.PeerAddr)
		}
		n.Flags = []string{"--cluster-secret", harness.Secret, "--join", strings.Join(addrs, ",")}
		s.Start(n)
		return
	}
	n.Flags = []string{"--cluster-secret", harness.Secret, "--standby"}
	s.Start(n)
	s.Expect("the spare to answer", func() error {
		if _, err := n.Ask(time.Second, "INFO", "raft"); n.up {
			return err
		}
		return nil
	})
	s.Command(s.Any(), "RAFT", "JOIN", n.ID, n.PeerAddr)
}

// PressJoin repeats the RAFT JOIN of a spare that may still stand by. It is
// harmless if the spare has joined.
func (s *Stage) PressJoin() {
	if n := s.Spare; n.member && !n.leaving && slices.Contains(n.Flags, "--standby") {
		_, _ = s.inTurn().Ask(time.Second, "RAFT", "JOIN", n.ID, n.PeerAddr) // the caller waits for the effect
	}
}

// inTurn returns each founder in turn. It draws none, so that the number of
// retries does not change what a seed brings.
func (s *Stage) inTurn() *Node {
	s.turn++
	return s.Founders[s.turn%len(s.Founders)]
}

// MarkLeaving says that a node's removal is asked for. Recover sees that through,
// and brings a founder back with an empty folder.
func (s *Stage) MarkLeaving(n *Node) { n.leaving = true }

// Recover ends all faults, and does what the errors of nodes tell an operator to.
// It returns when just the founders are members, and they all serve and have
// equal digests.
func (s *Stage) Recover() {
	s.Note("recover")
	s.Overlapping = false
	s.Net.Heal()
	for _, n := range s.Nodes() {
		s.setPlan(n, agent.Plan{Name: n.plan.Name, Proxy: n.plan.Proxy})
		if n.paused {
			s.Resume(n)
		}
	}
	s.background.Wait()
	s.Expect("the cluster to recover", s.mend)

	// Only now, so that the digests of these have been compared too.
	s.Spare.leaving = s.Spare.member
	again := s.Spare.member
	for _, n := range s.Founders {
		if n.damaged {
			s.Kill(n)
			n.retired, again = true, true
		}
	}
	if again {
		s.Expect("the cluster to return to its founders", s.mend)
	}
	s.Note("recovered")
}

// mend takes the next step towards a whole cluster, and returns nil if it is one.
func (s *Stage) mend() error {
	var members []*harness.Node
	for _, n := range s.Nodes() {
		if n.retired {
			s.Wipe(n)
		}
		if n.member {
			s.Start(n)
			members = append(members, n.Node)
		}
	}
	s.PressJoin()
	for _, n := range s.Nodes() {
		if n.leaving {
			through := s.inTurn()
			_, err := through.Try("RAFT", "LEAVE", n.ID)
			return fmt.Errorf("%s has yet to end as removed; RAFT LEAVE through %s gives: %v", n, through, err) //nolint:errorlint // may be nil
		}
	}
	for _, n := range members {
		if _, err := n.Try("INCR", "probe"); err != nil {
			return fmt.Errorf("%s: %w", n.ID, err)
		}
		if err := n.ListsVoters(members...); err != nil {
			return fmt.Errorf("%s: %w", n.ID, err)
		}
	}
	return s.cluster.CompareDigests(members...)
}
