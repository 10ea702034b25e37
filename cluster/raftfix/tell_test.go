package raftfix

import (
	"testing"
	"time"
)

// Time is simulated, so these limits do not depend on the machine.
func TestAFollowerIsToldOfACommitAtOnce(t *testing.T) {
	const soon = electionTimeout / 20 // the next heartbeat may be a quarter away
	mended(t, func(c *cluster) {
		leader, followers := c.form("aB")
		learner := followers[0]
		c.eventually("the follower is served", func() bool { return leader.mended.MatchIndex("b") == leader.LastIndex() })
		for _, slow := range []time.Duration{0, electionTimeout / 10, 0, electionTimeout / 10} {
			// With a slow disk, the entry reaches the follower after its commit.
			learner.store.onStore.set(func() error { time.Sleep(slow); return nil })
			leader.write("x")
			index, term := leader.mended.LastEntry()
			leader.mended.TellCommitted("b", index, term)
			time.Sleep(slow + soon)
			if learner.applied() != leader.applied() {
				c.t.Fatalf("with a delay of %s, the follower has applied %q of %q", slow, learner.applied(), leader.applied())
			}
		}
	})
}
