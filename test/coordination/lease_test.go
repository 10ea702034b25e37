package coordination

import (
	"testing"
	"time"

	"holdfast/test/harness"
)

func TestHolderKeepsItsTokenThroughTheLeadersDeath(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3)
	leader := c.Leader()
	followers := c.Except(leader)
	token := acquire(t, leader, ms(harness.Patience))
	waiter := lineUp(t, followers[1])

	leader.Kill()
	expect(t, followers[0], "(integer) 1", "LOCK.RENEW", "job", text(token), hour)
	if got, left := holder(t, followers[1]); got != token || left <= harness.Patience {
		t.Fatalf("token %d holds for %s, want %d for about an hour", got, left, token)
	}
	expect(t, followers[1], "OK", "LOCK.GUARD", "job", text(token), "SET", "result", "done")
	expectServedInOrder(t, followers[0], token, waiter)
	c.CheckDigests()
}

func TestLeaseRunsOutWhileTheLeaderKeepsChanging(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3)
	node := c.Nodes[0]
	// If a stall lets one leader last a whole lease, the round proves nothing.
	for ttl := 1500 * time.Millisecond; ; ttl *= 2 {
		sent := time.Now()
		token := acquire(t, node, ms(ttl))
		waiter := send(t, c.Nodes[1].Addr, "LOCK.ACQUIRE", "job", hour, "WAIT", "0")

		// A reign lies between the sending of one transfer and the reply to the next.
		var longestReign time.Duration
		lastSent := sent
		for !waiter.Poll(50 * time.Millisecond) {
			if time.Since(sent) > 10*ttl {
				t.Fatalf("a lease of %s has lasted %s", ttl, time.Since(sent))
			}
			sending := time.Now()
			if _, err := node.Try("RAFT", "TRANSFER"); err == nil {
				longestReign, lastSent = max(longestReign, time.Since(lastSent)), sending
			}
		}
		expectNotEarly(t, sent, ttl)
		longestReign = max(longestReign, time.Since(lastSent))
		release(t, node, granted(t, waiter, token))
		if longestReign < ttl {
			break
		}
	}
	c.CheckDigests()
}

func TestHolderPausedPastItsLeaseIsFenced(t *testing.T) {
	t.Parallel()
	const ttl = 300 * time.Millisecond
	c := harness.Start(t, 3)
	sent := time.Now()
	paused := acquire(t, c.Nodes[0], ms(ttl))
	next := granted(t, send(t, c.Nodes[1].Addr, "LOCK.ACQUIRE", "job", hour, "WAIT", "0"), paused)
	expectNotEarly(t, sent, ttl)

	expect(t, c.Nodes[1], "OK", "LOCK.GUARD", "job", text(next), "SET", "result", "new")
	for _, node := range c.Nodes {
		expectFenced(t, node, paused, "SET", "result", "stale")
		expectFenced(t, node, paused, "GET", "result")
		expect(t, node, "(integer) 0", "LOCK.RENEW", "job", text(paused), hour)
		expect(t, node, "(integer) 0", "LOCK.RELEASE", "job", text(paused))
		expect(t, node, `"new"`, "LOCK.GUARD", "job", text(next), "GET", "result")
	}
	c.CheckDigests()
}

func TestOwnerIsOnlyALabel(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3)
	token := acquire(t, c.Nodes[0], hour, "OWNER", "cron", "ATTEMPT", "first")
	expect(t, c.Nodes[0], "(nil)", "LOCK.ACQUIRE", "job", hour, "OWNER", "cron")
	expect(t, c.Nodes[1], "(nil)", "LOCK.ACQUIRE", "job", hour, "OWNER", "cron", "ATTEMPT", "second")
	expectServedInOrder(t, c.Nodes[0], token, lineUp(t, c.Nodes[1], "OWNER", "cron"), lineUp(t, c.Nodes[2], "OWNER", "cron"))
}

func TestLateDuplicateNeverShortensALease(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3)
	brief := ms(harness.Patience)
	token := acquire(t, c.Nodes[0], brief, "ATTEMPT", "a")
	sent := time.Now()
	expect(t, c.Nodes[0], "(integer) 1", "LOCK.RENEW", "job", text(token), hour)

	if again := acquire(t, c.Nodes[1], brief, "ATTEMPT", "a"); again != token {
		t.Fatalf("the duplicate got token %d, want %d", again, token)
	}
	expect(t, c.Nodes[2], "(integer) 1", "LOCK.RENEW", "job", text(token), "1")
	if _, left := holder(t, c.Nodes[0]); left < time.Hour-time.Since(sent)-time.Millisecond {
		t.Fatalf("%s after a renewal for an hour, %s is left", time.Since(sent), left)
	}
}
