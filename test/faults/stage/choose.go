package stage

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"time"

	"holdfast/server/client"
)

// Ask sends a command on a connection of its own, and gives up after timeout.
// Any goroutine may call it.
func (n *Node) Ask(timeout time.Duration, command ...string) (client.Value, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return client.Ask(ctx, n.ClientAddr(), client.Options{}, command...)
}

var (
	termField  = regexp.MustCompile(`raft_term:(\d+)`)
	leaderRole = regexp.MustCompile(`raft_role:leader\r`)
)

// Leader returns the founder that leads in the highest term. If faults overlap
// there may be none, and then it returns any.
func (s *Stage) Leader() *Node {
	leader := s.Any()
	s.Expect("a leader", func() error {
		highest := 0
		for _, n := range s.Founders {
			if !n.up || n.paused {
				continue
			}
			info, err := n.Ask(time.Second, "INFO", "raft")
			if err != nil || !leaderRole.MatchString(info.Text) {
				continue
			}
			if term, _ := strconv.Atoi(termField.FindStringSubmatch(info.Text)[1]); term > highest {
				leader, highest = n, term
			}
		}
		if highest == 0 {
			return errors.New("no node leads")
		}
		return nil
	})
	return leader
}

// Any returns a founder.
func (s *Stage) Any() *Node { return s.Founders[s.IntN(len(s.Founders))] }

// Others returns the founders but those given, in random order.
func (s *Stage) Others(except ...*Node) []*Node {
	nodes := slices.Clone(s.Founders)
	s.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	return slices.DeleteFunc(nodes, func(n *Node) bool { return slices.Contains(except, n) })
}

// Follower returns a founder other than the leader.
func (s *Stage) Follower() *Node { return s.Others(s.Leader())[0] }

// Victim returns the leader half of the time, and else a follower.
func (s *Stage) Victim() *Node {
	if s.IntN(2) == 0 {
		return s.Leader()
	}
	return s.Follower()
}

// Tolerated returns how many founders the cluster can do without.
func (s *Stage) Tolerated() int { return (len(s.Founders) - 1) / 2 }

// Group returns a node and so many others that they are size in all.
func (s *Stage) Group(first *Node, size int) []*Node {
	return append([]*Node{first}, s.Others(first)[:size-1]...)
}

// ExpectWrites expects one of the nodes to acknowledge a write.
func (s *Stage) ExpectWrites(nodes ...*Node) {
	next := 0
	s.Expect("a write to succeed during the fault", func() error {
		next++
		_, err := nodes[next%len(nodes)].Ask(500*time.Millisecond, "INCR", "probe")
		return err
	})
}
