package fault

import (
	"slices"
	"time"

	"holdfast/test/faults/proxy"
	"holdfast/test/faults/stage"
)

// Clients reach their nodes throughout, on either side of a partition.
var network = []Fault{
	{Name: "partition-leader", Inject: func(s *stage.Stage) {
		minority := s.Group(s.Leader(), s.Tolerated())
		cut(s, minority...)
		s.Outlast()
		s.ExpectWrites(s.Others(minority...)...)
	}},
	// The followers find the leader dead, and replace it at once. It goes on
	// leading until its own timer runs out: the best chance for a stale read.
	{Name: "partition-refusing", Inject: func(s *stage.Stage) {
		minority := s.Group(s.Leader(), s.Tolerated())
		impose(s, "refuse links across", proxy.Rule{Match: across(minority...), Refuse: true}, minority...)
		s.ExpectWrites(s.Others(minority...)...)
	}},
	{Name: "partition-followers", Inject: func(s *stage.Stage) {
		minority := s.Others(s.Leader())[:s.Tolerated()]
		cut(s, minority...)
		s.ExpectWrites(s.Others(minority...)...)
	}},
	{Name: "partition-all", Inject: func(s *stage.Stage) {
		impose(s, "cut every link", proxy.Rule{Match: everywhere, Hold: true})
		s.Outlast()
	}},
	{Name: "one-way-deaf", Inject: func(s *stage.Stage) { oneWay(s, "hold what is sent to", to) }},
	{Name: "one-way-mute", Inject: func(s *stage.Stage) { oneWay(s, "hold what is sent by", from) }},
	{Name: "one-way-firewall", Inject: func(s *stage.Stage) { oneWay(s, "hold connections made to", dialling) }},
	// Two sides that cannot reach each other, and one node that reaches both.
	{Name: "bridge", Inject: func(s *stage.Stage) {
		side := s.Group(s.Leader(), s.Tolerated())
		bridge := s.Others(side...)[0]
		s.Note("%s is the bridge", bridge)
		crosses, touches := across(side...), across(bridge)
		impose(s, "cut off", proxy.Rule{Match: func(r proxy.Route) bool { return crosses(r) && !touches(r) }, Hold: true}, side...)
		s.Linger()
		s.ExpectWrites(s.Founders...)
	}},
	{Name: "delay", Inject: func(s *stage.Stage) {
		for _, n := range s.Founders {
			impose(s, "delay from", proxy.Rule{Match: from(n), Delay: s.Between(0, 40*time.Millisecond)}, n)
		}
		s.Linger()
		s.ExpectWrites(s.Founders...)
	}},
	{Name: "reset-links", Inject: func(s *stage.Stage) {
		s.Note("reset links again and again")
		for range 25 {
			s.Net.Reset(across(s.Any()))
			time.Sleep(s.Between(0, 60*time.Millisecond))
		}
	}},
	// Commits are slow, so a follower has sent its batch again before the first
	// copy applies, and both are in the log.
	{Name: "reset-forwarding", Inject: func(s *stage.Stage) {
		leader := s.Leader()
		replication := func(r proxy.Route) bool { return r.From == leader.ID && r.Dialler == leader.ID }
		impose(s, "delay the calls of", proxy.Rule{Match: replication, Delay: 40 * time.Millisecond}, leader)
		s.Note("reset the connections made to %s again and again", leader)
		for range 6 {
			time.Sleep(s.Between(100*time.Millisecond, 250*time.Millisecond))
			s.Net.Reset(dialling(leader))
		}
	}},
	{Name: "silent-links", Inject: func(s *stage.Stage) {
		n := s.Victim()
		s.Note("the open links of %s go silent", n)
		s.Net.Silence(across(n))
		s.ExpectWrites(n)
	}},
	{Name: "partition-until-install", Inject: func(s *stage.Stage) {
		n := s.Follower()
		cut(s, n)
		leaveBehind(s, n)
	}},
	{Name: "slow-follower", Inject: func(s *stage.Stage) {
		n := s.Follower()
		impose(s, "slow down what is sent to", proxy.Rule{Match: to(n), Delay: 100 * time.Millisecond, BytesPerSecond: 200 << 10}, n)
		leaveBehind(s, n)
	}},
}

func impose(s *stage.Stage, what string, rule proxy.Rule, nodes ...*stage.Node) {
	s.Note("%s %v (delay %s)", what, nodes, rule.Delay)
	s.Net.Impose(rule)
}

// cut parts a group from all other nodes.
func cut(s *stage.Stage, group ...*stage.Node) {
	impose(s, "cut off", proxy.Rule{Match: across(group...), Hold: true}, group...)
}

func oneWay(s *stage.Stage, what string, direction func(*stage.Node) matcher) {
	n := s.Victim()
	impose(s, what, proxy.Rule{Match: direction(n), Hold: true}, n)
	s.Linger()
	s.ExpectWrites(s.Founders...)
}

type matcher = func(proxy.Route) bool

func everywhere(proxy.Route) bool { return true }

func to(n *stage.Node) matcher   { return func(r proxy.Route) bool { return r.To == n.ID } }
func from(n *stage.Node) matcher { return func(r proxy.Route) bool { return r.From == n.ID } }

func dialling(n *stage.Node) matcher {
	return func(r proxy.Route) bool { return r.Dialler != n.ID && (r.To == n.ID || r.From == n.ID) }
}

func across(group ...*stage.Node) matcher {
	inside := func(name string) bool {
		return slices.ContainsFunc(group, func(n *stage.Node) bool { return n.ID == name })
	}
	return func(r proxy.Route) bool { return inside(r.From) != inside(r.To) }
}
