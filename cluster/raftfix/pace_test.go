package raftfix

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// syncsTake slows a node's log, and counts its writes.
func (n *node) syncsTake(d time.Duration) *atomic.Int32 {
	syncs := new(atomic.Int32)
	n.store.onStore.set(func() error { syncs.Add(1); time.Sleep(d); return nil })
	return syncs
}

func (n *node) timeWrites(count int) time.Duration {
	began := time.Now()
	n.write(slices.Repeat([]string{"x"}, count)...)
	return time.Since(began)
}

func TestACommitWaitsForOneSync(t *testing.T) {
	const sync = 5 * time.Millisecond
	trap(t, func(c *cluster) error {
		leader, _ := c.form("abc")
		for _, n := range c.nodes {
			n.syncsTake(sync)
		}
		if took := leader.timeWrites(10); took > 11*sync {
			return fmt.Errorf("ten commits took %s", took)
		}
		return nil
	})
}

func TestNothingCommitsBeforeTheLeaderHasSynced(t *testing.T) {
	for _, names := range []string{"a", "aB", "ab", "abc", "abcde"} {
		mended(t, func(c *cluster) {
			leader, followers := c.form(names)
			committed := leader.CommitIndex()
			release := leader.store.onStore.hold()
			defer release()
			written := leader.Apply([]byte("x"), 0)
			time.Sleep(2 * electionTimeout)
			for _, f := range followers {
				if early := f.LastIndex() == committed+1; early != leader.mended.isVoter(f.server().ID) {
					c.t.Fatalf("%s: %s was sent the entry early: %t", names, f.name, early)
				}
			}
			for _, n := range c.nodes {
				if n.CommitIndex() > committed || n.applied() != "" {
					c.t.Fatalf("%s: %s takes the entry for committed", names, n.name)
				}
			}
			release()
			c.must(written.Error())
		})
	}
}

func TestALeaderMayLoseWhatItSentEarly(t *testing.T) {
	for _, holders := range []int{1, 2} {
		mended(t, func(c *cluster) {
			leader, followers := c.form("abc")
			leader.write("x")
			time.Sleep(electionTimeout)
			for _, f := range followers[holders:] {
				f.stop()
			}
			leader.store.onStore.fail() // as in a power loss, the entry never reaches its disk
			if leader.Apply([]byte("!"), 0).Error() == nil {
				c.t.Fatal("an entry that the leader lost was acknowledged")
			}
			if synctest.Wait(); followers[0].LastIndex() <= leader.LastIndex() {
				c.t.Fatal("the entry was not sent early")
			}
			for _, n := range c.nodes {
				n.stop()
			}
			leader.store.onStore.clear()
			leader.restart()
			followers[1].restart()
			heir := c.leader(leader, followers[1])
			heir.write("y")
			followers[0].restart()
			want := map[int]string{1: "xy", 2: "x!y"}[holders]
			for _, n := range c.nodes {
				if !within(time.Minute, func() bool { return n.tape.String() == want }) {
					c.t.Fatalf("%s has %q, want %q", n.name, n.tape, want)
				}
			}
		})
	}
}

func TestALeaderMayLoseTheRemovalOfTheOtherVoter(t *testing.T) {
	mended(t, func(c *cluster) {
		leader, followers := c.form("ab")
		leader.store.onStore.set(func() error { time.Sleep(time.Millisecond); return errDisk })
		if leader.RemoveServer(followers[0].server().ID, 0, 0).Error() == nil {
			c.t.Fatal("a removal that the leader lost was acknowledged")
		}
		leader.stop()
		leader.store.onStore.clear()
		leader.restart()
		c.leader(c.nodes...).write("x")
	})
}

func TestASpareFollowerSyncsSeldom(t *testing.T) {
	const writes, sync = 200, 100 * time.Microsecond
	trap(t, func(c *cluster) error {
		leader, followers := c.form("abc")
		followers[0].syncsTake(sync)
		syncs := followers[1].syncsTake(sync + time.Microsecond)
		if took := leader.timeWrites(writes); took > writes*(sync+time.Microsecond) {
			c.t.Fatalf("the commits took %s: one waited for a follower at rest", took)
		}
		if !followers[1].catchesUp(leader, 2*electionTimeout) {
			c.t.Fatal("the spare follower stays behind")
		}
		if syncs.Load() > writes/4 {
			return fmt.Errorf("%d syncs for %d entries", syncs.Load(), writes)
		}
		return nil
	})
}

func TestASpareFollowerStandsInSoon(t *testing.T) {
	const sync = 100 * time.Microsecond
	mended(t, func(c *cluster) {
		leader, followers := c.form("abc")
		followers[0].syncsTake(sync)
		followers[1].syncsTake(2 * sync)
		leader.timeWrites(25)
		defer followers[0].store.onStore.hold()()
		if took := leader.timeWrites(10); took > 2*restStep+11*2*sync {
			c.t.Fatalf("ten commits took %s", took)
		}
	})
}

func TestAnIdleFollowerIsSeldomWoken(t *testing.T) {
	const timeouts = 20
	trap(t, func(c *cluster) error {
		_, followers := c.form("aB")
		contacts := map[time.Time]bool{}
		for end := time.Now().Add(timeouts * electionTimeout); time.Now().Before(end); time.Sleep(time.Millisecond) {
			contacts[followers[0].LastContact()] = true
		}
		if len(contacts) < timeouts*beatsPerTimeout {
			c.t.Fatalf("only %d contacts in %d election timeouts", len(contacts), timeouts)
		}
		if len(contacts) > timeouts*(beatsPerTimeout+1) {
			return fmt.Errorf("%d contacts in %d election timeouts", len(contacts), timeouts)
		}
		return nil
	})
}

func TestAnIdleFollowerHearsOfACommitWithinABeat(t *testing.T) {
	const beat = electionTimeout / beatsPerTimeout
	mended(t, func(c *cluster) {
		leader, followers := c.form("ab")
		for range 5 {
			leader.write("x")
			if !followers[0].catchesUp(leader, beat+5*time.Millisecond) {
				c.t.Fatal("the follower has not applied the last entry")
			}
			followers[0].restart()
			if !followers[0].catchesUp(leader, 3*beat) {
				c.t.Fatal("the follower has not applied its log again")
			}
		}
	})
}

func TestARestEndsForAFollowerWhoseClientsWait(t *testing.T) {
	const sync = 100 * time.Microsecond
	mended(t, func(c *cluster) {
		leader, followers := c.form("abc")
		followers[0].syncsTake(sync)
		spare := followers[1]
		spare.syncsTake(2 * sync)
		for range 5 {
			leader.timeWrites(7)
			index, term := leader.mended.LastEntry()
			leader.mended.TellCommitted(spare.server().ID, index, term)
			if time.Sleep(5 * sync); spare.applied() != leader.applied() {
				c.t.Fatalf("the follower has applied %q of %q", spare.applied(), leader.applied())
			}
		}
	})
}

func TestALearnerCatchesUpWithoutResting(t *testing.T) {
	mended(t, func(c *cluster) {
		leader := c.start("a", "a")
		c.leader(leader).timeWrites(5 * maxAppendEntries)
		learner := c.start("b", "")
		c.must(leader.AddNonvoter("b", "b", 0, 0).Error())
		if time.Sleep(restStep); learner.LastIndex() != leader.LastIndex() {
			c.t.Fatalf("the learner has %d entries of %d", learner.LastIndex(), leader.LastIndex())
		}
	})
}

func TestANewConfigurationIsAnnounced(t *testing.T) {
	mended(t, func(c *cluster) {
		leader, followers := c.form("ab")
		changed := followers[0].mended.Changed()
		c.must(leader.AddNonvoter("c", "c", 0, 0).Error())
		select {
		case <-changed:
		case <-time.After(electionTimeout):
			c.t.Fatal("the follower announced no change")
		}
	})
}
