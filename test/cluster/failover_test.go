package cluster

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"holdfast/test/harness"
)

func TestClientsOfFollowersDoNotNoticeTheLeaderGoing(t *testing.T) {
	t.Parallel()
	faults := map[string]struct{ inflict, heal func(*harness.Node) }{
		"killed":  {(*harness.Node).Kill, (*harness.Node).Start},
		"stopped": {(*harness.Node).Stop, (*harness.Node).Start},
		"frozen":  {(*harness.Node).Pause, (*harness.Node).Resume},
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := harness.Start(t, 3, timing)
			leader := c.Leader()
			load := startCounting(t, c.Except(leader)...)
			fault.inflict(leader)
			load.awaitProgress()
			fault.heal(leader)
			leader.AwaitServing()
			load.finish(leader)
			c.CheckDigests()
		})
	}
}

func TestRollingRestart(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	load := startCounting(t, c.Nodes...)
	for _, node := range c.Nodes {
		load.stopClients(node)
		node.Do("RAFT", "TRANSFER", node.ID)
		node.Stop()
		load.awaitProgress()
		harness.StartAll(node)
		load.addClients(node)
	}
	load.finish(c.Nodes[0])
	c.CheckDigests()
}

// What a stopping node has applied it must have answered, or its clients could
// not know what to send again elsewhere.
func TestSIGTERMFinishesTheRepliesUnderWay(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	leader := c.Leader()
	blocked := block(t, leader, "BLPOP", "queue", "0")
	writers := startWriters(t, leader, leader, leader, leader)
	leader.Stop()

	survivor := c.Leader()
	for _, w := range writers.wait() {
		expectInt(t, survivor, w.acknowledged.Load(), "LLEN", w.key)
	}
	if reply, err := receive(t, blocked); errorCode(err) != "TRYAGAIN" {
		t.Errorf("a blocked client got %s, %v; want TRYAGAIN", reply, err)
	}
	survivor.Do("RPUSH", "queue", "item")
	expectInt(t, survivor, 1, "LLEN", "queue")
}

func TestAcknowledgedWritesSurviveKillingEveryNode(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	var all []*writer
	for round := range 3 {
		writers := startWriters(t, c.Nodes...)
		if round == 1 { // from here on a start needs both a snapshot and the log
			// The leader is last: a follower that lags is sent its snapshot, and answers LOADING.
			leader := c.Leader()
			for _, node := range append(c.Except(leader), leader) {
				node.Do("RAFT", "SNAPSHOT")
			}
		}
		harness.KillAll(c.Nodes...)
		all = append(all, writers.wait()...)
		harness.StartAll(c.Nodes...)

		for _, w := range all {
			items, acknowledged := c.Nodes[round].Do("LRANGE", w.key, "0", "-1").Items, int(w.acknowledged.Load())
			if len(items) != acknowledged && len(items) != acknowledged+1 { // one was under way
				t.Fatalf("%s has %d items after %d were acknowledged", w.key, len(items), acknowledged)
			}
			for i, item := range items {
				if item.Text != strconv.Itoa(i) {
					t.Fatalf("item %d of %s is %s", i, w.key, item)
				}
			}
		}
		c.CheckDigests()
	}
}

func TestNodeWithoutMajorityRefuses(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"leader", "follower"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			c := harness.Start(t, 3, timing)
			alone := c.Leader()
			if role == "follower" {
				alone = c.Except(alone)[0]
			}
			alone.Do("SET", "key", "value")
			others := c.Except(alone)
			harness.KillAll(others...)

			codes := map[string]string{}
			for _, key := range []string{"first", "second"} {
				reply, err := alone.Try("INCR", key)
				if codes[key] = errorCode(err); codes[key] != "TRYAGAIN" && codes[key] != "UNCERTAIN" {
					t.Fatalf("INCR = %s, %v; want TRYAGAIN or UNCERTAIN", reply, err)
				}
			}
			if reply, err := alone.Try("GET", "key"); errorCode(err) != "TRYAGAIN" {
				t.Fatalf("GET = %s, %v; want TRYAGAIN", reply, err)
			}

			harness.StartAll(others...)
			alone.AwaitServing()
			expectText(t, alone, "value", "GET", "key")
			for key, code := range codes {
				if applied := alone.Do("INCR", key).Int - 1; applied > 1 || applied == 1 && code == "TRYAGAIN" {
					t.Errorf("a write that got %s was applied %d times", code, applied)
				}
			}
			c.CheckDigests()
		})
	}
}

// The old leader wakes with a read waiting, and has nobody to tell it that it
// was replaced.
func TestDeposedLeaderNeverAnswersAnOldValue(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	old := c.Leader()
	old.Do("SET", "key", "old")
	conn := old.Dial()
	old.Pause()
	c.Leader().Do("SET", "key", "new")
	others := c.Awake()
	for _, node := range others {
		node.Pause()
	}

	conn.Send("GET", "key")
	if err := conn.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	old.Resume()
	if reply, err := receive(t, conn); errorCode(err) != "TRYAGAIN" {
		t.Fatalf("GET = %s, %v; want TRYAGAIN", reply, err)
	}

	for _, node := range others {
		node.Resume()
	}
	old.AwaitServing()
	expectText(t, old, "new", "GET", "key")
}

func TestLargeValueThroughAFollower(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3, timing)
	value := make([]byte, 6<<20+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(value)
	check := func() {
		t.Helper()
		for _, node := range c.Nodes {
			if got := node.Do("GET", "large").Text; got != string(value) {
				t.Fatalf("%s returns %d other bytes for the %d that were set", node.ID, len(got), len(value))
			}
		}
		c.CheckDigests()
	}

	load := startCounting(t, c.Nodes...)
	c.Followers()[0].Do("SET", "large", string(value))
	load.finish(c.Nodes[0])
	check()

	c.Nodes[0].Do("RAFT", "SNAPSHOT") // the others replay their logs
	harness.KillAll(c.Nodes...)
	harness.StartAll(c.Nodes...)
	check()
}

// A writer pushes 0, 1, 2, ... onto a list of its own, until its first error.
type writer struct {
	key          string
	acknowledged atomic.Int64
}

type writers struct {
	all     []*writer
	running sync.WaitGroup
}

var writersStarted atomic.Int64

// startWriters returns once each has had some writes acknowledged.
func startWriters(t *testing.T, nodes ...*harness.Node) *writers {
	t.Helper()
	group := &writers{}
	for _, node := range nodes {
		w, conn := &writer{key: fmt.Sprintf("list:%d", writersStarted.Add(1))}, node.Dial()
		group.all = append(group.all, w)
		group.running.Go(func() {
			for {
				if _, err := conn.Do(t.Context(), "RPUSH", w.key, strconv.FormatInt(w.acknowledged.Load(), 10)); err != nil {
					return
				}
				w.acknowledged.Add(1)
			}
		})
	}
	for _, w := range group.all {
		harness.Eventually(t, "writes", func() error {
			if w.acknowledged.Load() < 50 {
				return errors.New("too few are acknowledged")
			}
			return nil
		})
	}
	return group
}

func (group *writers) wait() []*writer {
	group.running.Wait()
	return group.all
}
