package sim_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"holdfast/test/harness/locktest"
	"holdfast/test/harness/nodetest"
	"holdfast/test/sim"
)

func TestHolderKeepsItsTokenThroughTheLeadersDeath(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		leader := c.Leader()
		followers := c.Others(leader)
		token := locktest.Acquire(c, leader, ms(sim.Patience))
		waiter := locktest.LineUp(c, followers[1])

		leader.Kill()
		nodetest.Expect(c, followers[0], "(integer) 1", "LOCK.RENEW", "job", fmt.Sprint(token), locktest.Hour)
		if got, left := locktest.Holder(c, followers[1]); got != token || left <= sim.Patience {
			c.Fatalf("token %d holds for %s, want %d for about an hour", got, left, token)
		}
		nodetest.Expect(c, followers[1], "OK", "LOCK.GUARD", "job", fmt.Sprint(token), "SET", "result", "done")
		locktest.ExpectServedInOrder(c, followers[0], token, waiter)
		c.CheckDigests()
	})
}

func TestLeaseRunsOutWhileTheLeaderKeepsChanging(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		const ttl, tenure = 1500 * time.Millisecond, 50 * time.Millisecond
		c.Form(3)
		sent := time.Now()
		token := locktest.Acquire(c, c.Nodes[0], ms(ttl))
		waiter := locktest.LineUp(c, c.Nodes[1])
		for !waiter.Poll(tenure) && time.Since(sent) < 2*ttl {
			c.Nodes[0].Do("RAFT", "TRANSFER")
		}
		expectTook(c, "the lease", sent, ttl, ttl+tenure)
		locktest.Release(c, c.Nodes[0], locktest.Granted(c, waiter, token))
		c.CheckDigests()
	})
}

func TestHolderPausedPastItsLeaseIsFenced(t *testing.T) {
	t.Parallel()
	const ttl = 300 * time.Millisecond
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		sent := time.Now()
		paused := locktest.Acquire(c, c.Nodes[0], ms(ttl))
		next := locktest.Granted(c, nodetest.Send(c, c.Nodes[1], "LOCK.ACQUIRE", "job", locktest.Hour, "WAIT", "0"), paused)
		expectTook(c, "the lease", sent, ttl, ttl+moment)

		nodetest.Expect(c, c.Nodes[1], "OK", "LOCK.GUARD", "job", fmt.Sprint(next), "SET", "result", "new")
		for _, node := range c.Nodes {
			locktest.ExpectFenced(c, node, paused, "SET", "result", "stale")
			locktest.ExpectFenced(c, node, paused, "GET", "result")
			nodetest.Expect(c, node, "(integer) 0", "LOCK.RENEW", "job", fmt.Sprint(paused), locktest.Hour)
			nodetest.Expect(c, node, "(integer) 0", "LOCK.RELEASE", "job", fmt.Sprint(paused))
			nodetest.Expect(c, node, `"new"`, "LOCK.GUARD", "job", fmt.Sprint(next), "GET", "result")
		}
		c.CheckDigests()
	})
}

func TestOwnerIsOnlyALabel(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		token := locktest.Acquire(c, c.Nodes[0], locktest.Hour, "OWNER", "cron", "ATTEMPT", "first")
		nodetest.Expect(c, c.Nodes[0], "(nil)", "LOCK.ACQUIRE", "job", locktest.Hour, "OWNER", "cron")
		nodetest.Expect(c, c.Nodes[1], "(nil)", "LOCK.ACQUIRE", "job", locktest.Hour, "OWNER", "cron", "ATTEMPT", "second")
		locktest.ExpectServedInOrder(c, c.Nodes[0], token, locktest.LineUp(c, c.Nodes[1], "OWNER", "cron"), locktest.LineUp(c, c.Nodes[2], "OWNER", "cron"))
	})
}

func TestLateDuplicateNeverShortensALease(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		brief := ms(sim.Patience)
		token := locktest.Acquire(c, c.Nodes[0], brief, "ATTEMPT", "a")
		sent := time.Now()
		nodetest.Expect(c, c.Nodes[0], "(integer) 1", "LOCK.RENEW", "job", fmt.Sprint(token), locktest.Hour)

		if again := locktest.Acquire(c, c.Nodes[1], brief, "ATTEMPT", "a"); again != token {
			c.Fatalf("the duplicate got token %d, want %d", again, token)
		}
		nodetest.Expect(c, c.Nodes[2], "(integer) 1", "LOCK.RENEW", "job", fmt.Sprint(token), "1")
		if _, left := locktest.Holder(c, c.Nodes[0]); left < time.Hour-time.Since(sent)-time.Millisecond {
			c.Fatalf("%s after a renewal for an hour, %s is left", time.Since(sent), left)
		}
	})
}

// A leader that starts from wall clocks can be far behind a node that has kept running.
func TestLeaseOutlivesALeaderWhoseClockNobodyHasHeard(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		nodes := c.Form(3)
		survivor, restarted := nodes[0], nodes[1:]
		time.Sleep(time.Second)
		c.Part(sim.Link{Refuse: true}, survivor)
		c.KillAll(restarted...)
		restarted[0].SetClock(-time.Hour) // so the downtime does not count
		time.Sleep(10 * time.Second)
		c.StartAll(restarted...)
		leader := c.Leader()

		// The survivor gets the grant in place of the other, and cannot ask for the time.
		c.Heal()
		c.Cut(c.Others(leader, survivor)...)
		c.Impair([]*sim.Node{survivor}, []*sim.Node{leader}, sim.Link{Firewall: true})
		token := leader.Do("LOCK.ACQUIRE", "l", "8000").Int
		leader.LosePower()
		c.Heal()
		c.Leader().Do("LOCK.GUARD", "l", strconv.FormatInt(token, 10), "SET", "k", "v")
	})
}
