package fault

import (
	"errors"
	"fmt"

	"holdfast/server/client"
	"holdfast/test/faults/stage"
	"holdfast/test/harness"
)

// impostors are nodes that are not what, or where, the others remember.
var impostors = []Fault{
	{Name: "isolated-leader-removes-peers", First: true, Inject: removePeersInIsolation},
	{Name: "wipe", First: true, Spends: true, Inject: func(s *stage.Stage) {
		n := s.Victim()
		s.Kill(n)
		s.Wipe(n)
		s.Start(n)
	}},
	{Name: "wipe-beside-laggards", First: true, Spends: true, Inject: wipeBesideLaggards},
	{Name: "removed-node-returns", First: true, Spends: true, Inject: func(s *stage.Stage) {
		n := s.Victim()
		s.Kill(n)
		others := s.Others(n)
		s.MarkLeaving(n)
		s.Expect("the removal of "+n.ID, func() error {
			_, _ = others[0].Try("RAFT", "LEAVE", n.ID) // the list tells
			var rest []*harness.Node
			for _, other := range others {
				rest = append(rest, other.Node)
			}
			return others[0].ListsVoters(rest...)
		})
		s.Start(n)
		s.ExpectExit(n)
	}},
	{Name: "foreign-node", First: true, Inject: replaceWithStranger},
	{Name: "every-address-changes", First: true, Inject: func(s *stage.Stage) {
		s.Kill(s.Founders...)
		s.Readdress()
		s.Start(s.Founders...)
	}},
}

func removePeersInIsolation(s *stage.Stage) {
	leader := s.Leader()
	cut(s, leader)
	peers := s.Others(leader)
	answers := make(chan error, len(peers))
	for _, peer := range peers {
		go func() {
			_, err := leader.Try("RAFT", "LEAVE", peer.ID)
			answers <- err
		}()
	}
	for range peers {
		err := <-answers
		if _, refused := errors.AsType[client.Error](err); !refused {
			s.Fatalf("%s was cut off and told to remove a peer: want an error reply, got %v", leader, err)
		}
	}
	s.ExpectWrites(peers...)
}

// wipeBesideLaggards leaves running only nodes that lack the latest writes, and
// one that had them and was wiped. With its vote they would be a majority.
func wipeBesideLaggards(s *stage.Stage) {
	laggards := s.Others(s.Leader())[:s.Tolerated()]
	rest := s.Others(laggards...)
	cut(s, laggards...)
	s.Linger()
	s.ExpectWrites(rest...)
	s.Kill(rest...)
	s.Net.Reset(everywhere)
	s.Net.Heal()
	s.Wipe(rest[0])
	s.Start(rest[0])
	s.Outlast()
}

// replaceWithStranger gives a member's peer address to a node that has the same
// secret and a cluster of its own. Neither cluster may take to the other.
func replaceWithStranger(s *stage.Stage) {
	n, stranger := s.Victim(), s.Stranger
	stranger.Flags = []string{"--cluster-secret", harness.Secret}
	s.Start(stranger)
	stranger.AwaitServing()
	s.Kill(n, stranger)
	stranger.Flags = append(stranger.Flags, "--peer-listen", n.PeerAddr)
	s.Note("a stranger takes the place of %s", n)
	s.Start(stranger)
	stranger.AwaitServing()
	others := s.Others(n)
	s.ExpectWrites(others...)
	if _, err := others[0].Try("RAFT", "JOIN", stranger.ID, n.PeerAddr); err == nil {
		s.Fatalf("a node of another cluster was allowed to join")
	}
	s.Linger()
	s.Expect("the stranger to be as it was", func() error {
		if keys, err := stranger.Try("DBSIZE"); err != nil || keys.Int != 0 {
			return errors.Join(fmt.Errorf("it has %d keys", keys.Int), err)
		}
		return stranger.ListsVoters(stranger.Node)
	})
	s.Kill(stranger)
	s.Wipe(stranger)
}
