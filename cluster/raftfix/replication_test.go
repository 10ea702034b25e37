package raftfix

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/raft"
)

// servedSoonAfter has a follower go through an outage several times, since
// a backoff may end at a lucky moment. begin starts one and returns what ends it.
func servedSoonAfter(c *cluster, limit time.Duration, begin func(leader, follower *node) (end func())) error {
	leader, followers := c.form("abC") // a learner cannot disturb the leader
	learner := followers[len(followers)-1]
	for round := range 3 {
		end := begin(leader, learner)
		leader.write("x")
		time.Sleep(time.Duration(25+3*round) * time.Second)
		end()
		if !learner.catchesUp(leader, limit) {
			return fmt.Errorf("the follower is still behind after %s", limit)
		}
	}
	return nil
}

func TestReturningFollowerIsServedSoon(t *testing.T) {
	t.Run("restart", func(t *testing.T) {
		trap(t, func(c *cluster) error {
			return servedSoonAfter(c, 2*electionTimeout, func(_, f *node) func() {
				f.stop()
				return f.restart
			})
		})
	})
	t.Run("partition", func(t *testing.T) {
		trap(t, func(c *cluster) error {
			return servedSoonAfter(c, time.Second, func(_, f *node) func() {
				c.network.isolate(f.name, true)
				return func() { c.network.isolate(f.name, false) }
			})
		})
	})
	t.Run("rejected appends", func(t *testing.T) {
		trap(t, func(c *cluster) error {
			return servedSoonAfter(c, 2*electionTimeout, func(_, f *node) func() {
				f.store.onStore.fail()
				return f.store.onStore.clear
			})
		})
	})
	t.Run("failed snapshots", func(t *testing.T) {
		trap(t, func(c *cluster) error {
			return servedSoonAfter(c, maxSnapshotPause+2*electionTimeout, func(leader, f *node) func() {
				f.stop()
				leader.write(slices.Repeat([]string{"s"}, 2*maxAppendEntries)...)
				c.must(leader.compact())
				f.snapshots.onCreate.fail()
				f.restart()
				return f.snapshots.onCreate.clear
			})
		})
	})
}

func TestAppendToASilentFollowerEndsWithItsHeartbeats(t *testing.T) {
	trap(t, func(c *cluster) error {
		leader, followers := c.form("aB")
		c.network.isolate("b", true)
		leader.write("x")
		time.Sleep(2 * time.Second)
		c.network.isolate("b", false)
		if !followers[0].catchesUp(leader, time.Second) {
			return errors.New("the leader still waits on a dead connection")
		}
		return nil
	})
}

func TestWaitingAppendFollowsAMove(t *testing.T) {
	mended(t, func(c *cluster) {
		leader, followers := c.form("aB")
		followers[0].stop()
		leader.write("x")
		time.Sleep(time.Second)
		moved := c.start("m", "")
		c.must(leader.AddNonvoter("b", "m", 0, 0).Error())
		if !moved.catchesUp(leader, time.Second) {
			c.t.Fatal("the new address is not served")
		}
	})
}

func TestWaitForADeadFollowerEnds(t *testing.T) {
	for want, end := range map[error]func(c *cluster, leader, voter *node){
		errPeerRemoved: func(c *cluster, leader, _ *node) { c.must(leader.RemoveServer("c", 0, 0).Error()) },
		errDeposed:     func(c *cluster, leader, voter *node) { c.must(leader.mended.Campaign(voter.server())) },
	} {
		mended(t, func(c *cluster) {
			leader, followers := c.form("abC")
			followers[1].stop()
			result := make(chan error, 1)
			go func() { result <- leader.probe("c", leader.CurrentTerm()) }()
			time.Sleep(time.Minute)
			if len(result) > 0 {
				c.t.Fatalf("the append did not wait: %v", <-result)
			}
			end(c, leader, followers[0])
			if !within(time.Second, func() bool { return len(result) > 0 }) || !errors.Is(<-result, want) {
				c.t.Fatalf("the wait did not end with %q", want)
			}
		})
	}
}

// probe sends an empty append, as Raft would.
func (n *node) probe(to string, term uint64) error {
	return n.mended.transport.AppendEntries(raft.ServerID(to), raft.ServerAddress(to), &raft.AppendEntriesRequest{
		RPCHeader: n.mended.timeoutNowRequest().RPCHeader, Term: term, PrevLogEntry: 1, PrevLogTerm: 1,
	}, new(raft.AppendEntriesResponse))
}

func TestDeposedLeaderSendsNothingOfItsSuccessor(t *testing.T) {
	trap(t, func(c *cluster) error {
		a, b := c.start("a", "abc"), c.start("b", "abc")
		c.must(c.puppet("z", 0).timeoutNow(a))
		synctest.Wait()
		a.write("x")
		term, last := a.CurrentTerm(), a.LastIndex()

		// The goroutine that replicates to b stops at its next read of the log.
		var reads atomic.Int32
		resume := make(chan struct{})
		a.store.onRead.set(func() error {
			if reads.Add(1) == 1 {
				<-resume
			}
			return nil
		})
		a.Apply([]byte("!"), 0)
		synctest.Wait()
		successor := c.puppet("c", term+1)
		c.eventually("the successor's entry", func() bool { return successor.append(position{last, term}, 0, commands("y")...) })
		close(resume)
		synctest.Wait()

		var entry raft.Log
		if b.store.GetLog(last+1, &entry) == nil && entry.Term > b.CurrentTerm() {
			return fmt.Errorf("a follower in term %d was sent an entry of term %d", b.CurrentTerm(), entry.Term)
		}
		return nil
	})
}

func TestLargeBacklogGoesInPiecesAndIsReadOnce(t *testing.T) {
	const entries = 14
	trap(t, func(c *cluster) error {
		leader := c.start("a", "a")
		c.leader(leader)
		for i := range entries {
			leader.write(strings.Repeat(string(rune('a'+i)), 512<<10))
		}
		var reads atomic.Int32
		leader.store.onRead.set(func() error { reads.Add(1); return nil })
		learner := c.start("b", "")
		c.must(leader.AddNonvoter("b", "b", 0, 0).Error())
		c.eventually("catching up", func() bool { return learner.LastIndex() == leader.LastIndex() })
		if reads.Load() > 2*entries {
			return fmt.Errorf("%d reads for %d entries", reads.Load(), entries)
		}
		if !learner.catchesUp(leader, time.Second) {
			c.t.Fatal("the follower differs")
		}
		learner.stop()
		if largest := learner.store.largestAppendBytes; largest > maxPieceBytes {
			return fmt.Errorf("an append of %d bytes", largest)
		}
		return nil
	})
}

func TestLeaderCountsOnlyThePiecesThatWereStored(t *testing.T) {
	mended(t, func(c *cluster) {
		leader := c.start("a", "a")
		c.leader(leader)
		leader.AddVoter("b", "b", 0, 0) // which is not up yet
		synctest.Wait()
		var written raft.Future
		for range 3 {
			written = leader.Apply(make([]byte, maxPieceBytes+1), 0)
		}
		synctest.Wait()
		voter := c.newNode("b", "")
		voter.store.onStore.failAfter(2)
		c.must(voter.start())
		time.Sleep(electionTimeout)
		if stored := voter.LastIndex(); leader.CommitIndex() == leader.LastIndex() || leader.mended.MatchIndex("b") != stored {
			c.t.Fatalf("stored %d, matched %d, committed %d", stored, leader.mended.MatchIndex("b"), leader.CommitIndex())
		}
		voter.store.onStore.clear()
		c.must(written.Error())
	})
}

func TestMatchIndexLastsOneTerm(t *testing.T) {
	mended(t, func(c *cluster) {
		leader, followers := c.form("abc")
		heir, absent := followers[0], followers[1]
		matched := func(by, of *node) uint64 { synctest.Wait(); return by.mended.MatchIndex(of.server().ID) }
		leader.write("x")
		if matched(leader, heir) != leader.LastIndex() || matched(leader, absent) != leader.LastIndex() {
			c.t.Fatal("the followers' entries are not counted")
		}
		absent.stop()
		c.must(leader.mended.Campaign(heir.server()))
		if matched(leader, heir) != 0 {
			c.t.Fatal("a node that does not lead knows a match")
		}
		c.must(leader.mended.Campaign(leader.server()))
		if matched(leader, absent) != 0 || matched(leader, heir) != leader.LastIndex() {
			c.t.Fatal("a match is of the earlier term")
		}
	})
}

func TestNoPipelining(t *testing.T) {
	mended(t, func(c *cluster) {
		leader, _ := c.form("aB")
		if _, err := leader.mended.transport.AppendEntriesPipeline("b", "b"); !errors.Is(err, raft.ErrPipelineReplicationNotSupported) {
			c.t.Fatalf("got %v", err)
		}
	})
}

func TestCloseDoesNotWaitForASilentPeer(t *testing.T) {
	trap(t, func(c *cluster) error {
		leader, _ := c.form("aB")
		c.network.isolate("b", true)
		leader.write("x")
		time.Sleep(electionTimeout / 2)
		began := time.Now()
		leader.shutDown()
		if took := time.Since(began); took > 0 {
			return fmt.Errorf("stopping took %s", took)
		}
		return nil
	})
}
