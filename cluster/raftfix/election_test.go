package raftfix

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/raft"
)

// failAfter lets that many operations succeed.
func (h *hook) failAfter(count int) {
	h.set(func() error {
		if count--; count < 0 {
			return errDisk
		}
		return nil
	})
}

func TestHeartbeatChangesNoTermUnderAWrite(t *testing.T) {
	trap(t, func(c *cluster) error {
		a := c.start("a", "abc")
		release := a.store.onStore.hold()
		defer release()
		go c.puppet("b", 2).append(bootstrapped, 0, commands("x")...)
		synctest.Wait()
		go c.puppet("c", 3).append(position{}, 0)
		time.Sleep(electionTimeout)
		if a.CurrentTerm() != 2 {
			return errors.New("the term changed while an append of the old one was being stored")
		}
		release()
		c.eventually("the heartbeat's term", func() bool { return a.CurrentTerm() == 3 })
		return nil
	})
}

func TestSlowFollowersDoNotCostTheLeaderItsLease(t *testing.T) {
	mended(t, func(c *cluster) {
		leader, followers := c.form("abc")
		term := leader.CurrentTerm()
		for _, f := range followers {
			f.store.onStore.set(func() error { time.Sleep(3 * electionTimeout); return nil })
		}
		leader.write("x", "y", "z")
		if !leader.leads() || leader.CurrentTerm() != term {
			c.t.Fatal("there was an election")
		}
	})
}

func TestIsolatedNodeKeepsItsTerm(t *testing.T) {
	mended(t, func(c *cluster) {
		leader, followers := c.form("abc")
		c.network.isolate(followers[0].name, true)
		time.Sleep(10 * electionTimeout)
		if followers[0].CurrentTerm() != leader.CurrentTerm() {
			c.t.Fatal("it held elections without a pre-vote")
		}
	})
}

func TestCrashInAVoteGrantsNoOther(t *testing.T) {
	trap(t, func(c *cluster) error {
		a := c.start("a", "abc")
		if !c.puppet("b", 2).requestVote(bootstrapped) {
			c.t.Fatal("the first vote was refused")
		}
		c.puppet("c", 3).mustAppend(bootstrapped, 2, commands("x")...)
		a.store.onSet.failAfter(2) // the term, and one write of the vote
		c.puppet("c", 4).requestVote(position{2, 3})
		a.store.onSet.clear()
		a.restart()
		if c.puppet("b", 4).requestVote(bootstrapped) {
			return errors.New("a candidate without a committed entry got the vote")
		}
		return nil
	})
}

func TestVoteOutlivesARestart(t *testing.T) {
	mended(t, func(c *cluster) {
		a := c.start("a", "abc")
		first := c.puppet("b", 2).requestVote(bootstrapped)
		a.restart()
		rival, repeated := c.puppet("c", 2).requestVote(bootstrapped), c.puppet("b", 2).requestVote(bootstrapped)
		if !first || rival || !repeated {
			c.t.Fatalf("granted: first %t, rival %t, repeated %t", first, rival, repeated)
		}
	})
}

func TestBootstrapResumesAfterACrash(t *testing.T) {
	trap(t, func(c *cluster) error {
		a := c.newNode("a", "a")
		a.store.onStore.fail()
		if a.start() == nil {
			c.t.Fatal("the node started without its first entry")
		}
		a.store.onStore.clear()
		c.must(a.start())
		if !within(time.Minute, a.leads) {
			return errors.New("the node has no configuration")
		}
		return nil
	})
}

func TestLoneVoterLeadsAtOnce(t *testing.T) {
	mended(t, func(c *cluster) {
		a := c.newNode("a", "aB")
		for range 2 {
			a.restart()
			if synctest.Wait(); !a.leads() {
				c.t.Fatal("it waits for a timer")
			}
			a.write("x")
		}
		c.must(a.expectApplied("xx"))
	})
}

func TestVoterThatMissedAPromotionElectsThePromoted(t *testing.T) {
	trap(t, func(c *cluster) error {
		leader, followers := c.form("ab")
		promoted := c.start("c", "")
		c.must(leader.AddNonvoter("c", "c", 0, 0).Error())
		c.eventually("the learner's catching up", func() bool { return promoted.LastIndex() == leader.LastIndex() })
		followers[0].stop()
		c.must(leader.AddVoter("c", "c", 0, 0).Error())
		leader.stop()
		followers[0].restart()
		if !within(time.Minute, promoted.leads) {
			return errors.New("two of three voters elect no leader")
		}
		return nil
	})
}

func TestCandidateOutsideTheConfigurationNeedsALongerLog(t *testing.T) {
	mended(t, func(c *cluster) {
		a := c.start("a", "abc")
		if c.puppet("d", 9).requestVote(bootstrapped) || a.CurrentTerm() != 1 {
			c.t.Fatal("a stranger disturbed the node")
		}
	})
}

func TestCampaignMovesLeadershipAtOnce(t *testing.T) {
	mended(t, func(c *cluster) {
		leader, followers := c.form("abc")
		for _, step := range []struct{ caller, heir *node }{{leader, followers[0]}, {followers[1], followers[1]}} {
			// A spare follower may be resting, and lack the first entry of the last term.
			c.eventually("the heir's catching up", func() bool { return step.heir.LastIndex() == c.leader(c.nodes...).LastIndex() })
			changed := step.heir.mended.Changed()
			c.must(step.caller.mended.Campaign(step.heir.server()))
			if synctest.Wait(); !step.heir.leads() {
				c.t.Fatalf("%s does not lead", step.heir.name)
			}
			select {
			case <-changed:
			default:
				c.t.Fatal("Changed did not tell")
			}
		}
	})
}

func TestTimeoutNowIsForVotingFollowers(t *testing.T) {
	t.Run("learner", func(t *testing.T) {
		trap(t, func(c *cluster) error {
			leader, followers := c.form("aB")
			term := leader.CurrentTerm()
			err := c.puppet("z", 0).timeoutNow(followers[0])
			if synctest.Wait(); err == nil || leader.CurrentTerm() != term {
				return errors.New("a learner deposed the leader")
			}
			return nil
		})
	})
	t.Run("leader", func(t *testing.T) {
		trap(t, func(c *cluster) error {
			leader, _ := c.form("abc")
			term := leader.CurrentTerm()
			c.must(c.puppet("z", 0).timeoutNow(leader))
			if synctest.Wait(); leader.CurrentTerm() != term {
				return errors.New("a late TimeoutNow ended the term")
			}
			return nil
		})
	})
}

func TestVoteIsNotLostToAStaleConnection(t *testing.T) {
	trap(t, func(c *cluster) error {
		leader, followers := c.form("ab")
		caller := c.puppet("z", 0)
		for _, heir := range []*node{followers[0], leader} { // now both have pooled connections
			c.must(caller.timeoutNow(heir))
			synctest.Wait()
		}
		leader.restart()
		c.must(c.puppet("y", 0).timeoutNow(followers[0]))
		if synctest.Wait(); !followers[0].leads() {
			return errors.New("the request for a vote was lost")
		}
		return nil
	})
}

func TestLeaderWhoseDiskHangsGivesWay(t *testing.T) {
	trap(t, func(c *cluster) error {
		leader, followers := c.form("abc")
		release := leader.store.onStore.hold()
		defer release()
		leader.Apply([]byte("!"), 0)
		if !within(time.Minute, func() bool { return followers[0].leads() || followers[1].leads() }) {
			return errors.New("the followers stay with a leader that cannot write")
		}
		heir := c.leader(followers...)
		heir.write("x")
		release()
		c.eventually("the old leader's catching up", func() bool { return leader.tape.String() == "!x" }) // "!" went out early
		return nil
	})
}

func TestStalledCoversEveryWrite(t *testing.T) {
	for name, write := range map[string]func(*cluster, *node) (release func()){
		"append": func(c *cluster, a *node) func() {
			defer func() { go c.puppet("b", 3).append(position{2, 2}, 0, commands("y")...) }()
			return a.store.onStore.hold()
		},
		"term": func(c *cluster, a *node) func() {
			defer func() { go c.puppet("b", 3).append(position{}, 0) }()
			return a.store.onSet.hold()
		},
		"vote": func(c *cluster, a *node) func() {
			defer func() { go c.puppet("b", 2).requestVote(position{2, 2}) }()
			return a.store.onSet.hold()
		},
		"compaction": func(_ *cluster, a *node) func() {
			defer func() { go func() { _ = a.compact() }() }()
			return a.store.onDelete.hold()
		},
	} {
		mended(t, func(c *cluster) {
			a := c.start("a", "abc")
			c.puppet("c", 2).mustAppend(bootstrapped, 2, commands("x")...)
			synctest.Wait()
			release := write(c, a)
			stalledAfter := func(d time.Duration) bool { time.Sleep(d); return a.mended.Stalled() }
			got := fmt.Sprint(stalledAfter(electionTimeout), stalledAfter(stallTimeouts*electionTimeout))
			release()
			if got += fmt.Sprint(" ", stalledAfter(time.Millisecond)); got != "false true false" {
				c.t.Errorf("%s: stalled early, late and afterwards: %s", name, got)
			}
		})
	}
}

func TestClosedNodeRefusesWork(t *testing.T) {
	mended(t, func(c *cluster) {
		a := c.start("a", "abc")
		changed := a.mended.Changed()
		a.shutDown()
		<-changed
		for _, err := range []error{a.compact(), a.mended.Campaign(a.server())} {
			if !errors.Is(err, raft.ErrRaftShutdown) {
				c.t.Errorf("got %v", err)
			}
		}
	})
}

func TestLoserOfACampaignForgetsADeadWinner(t *testing.T) {
	trap(t, func(c *cluster) error {
		a := c.start("a", "abc")
		winner := c.puppet("b", 2)
		c.must(winner.timeoutNow(a))
		synctest.Wait()
		winner.mustAppend(bootstrapped, 0)
		c.network.isolate("b", true)
		time.Sleep(10 * electionTimeout)

		heir := c.puppet("c", 3)
		var response raft.RequestPreVoteResponse
		c.must(heir.RequestPreVote("a", "a", &raft.RequestPreVoteRequest{RPCHeader: heir.header, Term: 3, LastLogIndex: 2, LastLogTerm: 2}, &response))
		if !response.Granted {
			return errors.New("it refuses a longer log its pre-vote")
		}
		return nil
	})
}

func TestRemovalThatOnlyTheRemovedHasStopsNoElection(t *testing.T) {
	trap(t, func(c *cluster) error {
		leader, survivors := c.form("abcd")
		c.network.isolate(survivors[0].name, true)
		c.network.isolate(survivors[1].name, true)
		leader.RemoveServer(survivors[2].server().ID, 0, 0)
		time.Sleep(electionTimeout / 10)
		leader.stop()
		for _, n := range survivors {
			c.network.isolate(n.name, false)
			n.restart()
		}
		if !within(time.Minute, func() bool { return slices.ContainsFunc(survivors, (*node).leads) }) {
			return errors.New("three of four voters elect nobody")
		}
		return nil
	})
}

func TestLearnerGetsOnlyCommittedEntries(t *testing.T) {
	trap(t, func(c *cluster) error {
		leader, _ := c.form("abcD")
		learner := c.nodes[3]
		leader.write("x")
		if !learner.catchesUp(leader, time.Second) {
			c.t.Fatal("the learner lacks a committed entry")
		}
		for _, n := range c.nodes[:3] {
			c.network.isolate(n.name, n != leader)
		}
		committed := learner.LastIndex()
		leader.Apply([]byte("y"), 0)
		if time.Sleep(4 * electionTimeout); learner.LastIndex() > committed {
			return errors.New("a node that cannot stand has a longer log than a majority of the voters")
		}
		return nil
	})
}
