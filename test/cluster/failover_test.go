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
	"holdfast/test/harness/nodetest"
)

// The simulation can cut a leader off, but cannot stop its clock and have it wake as if nothing had happened.
func TestClientsOfFollowersDoNotNoticeTheLeaderFreezing(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3)
	leader := c.Leader()
	load := nodetest.StartCounting(t, c.Except(leader)...)
	leader.Pause()
	load.AwaitProgress()
	leader.Resume()
	leader.AwaitServing()
	load.Finish(leader)
	c.CheckDigests()
}

// What a stopping node has applied it must have answered, or its clients could
// not know what to send again elsewhere.
func TestSIGTERMFinishesTheRepliesUnderWay(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3)
	leader := c.Leader()
	blocked := nodetest.Block(t, leader, "BLPOP", "queue", "0")
	writers := startWriters(t, leader, leader, leader, leader)
	leader.Stop()

	survivor := c.Leader()
	for _, w := range writers.wait() {
		nodetest.ExpectInt(t, survivor, w.acknowledged.Load(), "LLEN", w.key)
	}
	if reply, err := nodetest.Receive(t, blocked); nodetest.ErrorCode(err) != "TRYAGAIN" {
		t.Errorf("a blocked client got %s, %v; want TRYAGAIN", reply, err)
	}
	survivor.Do("RPUSH", "queue", "item")
	nodetest.ExpectInt(t, survivor, 1, "LLEN", "queue")
}

func TestAcknowledgedWritesSurviveKillingEveryNode(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3)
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

func TestLargeValueThroughAFollower(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3)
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

	load := nodetest.StartCounting(t, c.Nodes...)
	c.Followers()[0].Do("SET", "large", string(value))
	load.Finish(c.Nodes[0])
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
