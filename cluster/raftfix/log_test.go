package raftfix

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func (n *node) expectApplied(want string) error {
	if got := n.applied(); got != want {
		return fmt.Errorf("node %s has applied %q instead of %q", n.name, got, want)
	}
	return nil
}

func TestShortAppendCommitsOnlyWhatItVouchesFor(t *testing.T) {
	trap(t, func(c *cluster) error {
		a := c.start("a", "abc")
		c.puppet("b", 2).mustAppend(bootstrapped, 0, commands("x!!")...)
		c.puppet("c", 3).mustAppend(position{2, 2}, 4)
		return a.expectApplied("x")
	})
}

// The snapshot ends at entry 5, and the stale tail before, at or beyond that.
var (
	snapshotEnd = position{5, 3}
	staleTails  = []string{"!!", "!!!!", "!!!!!", "!!!!!!!!"}
)

func TestStaleTailGoesWithAnInstall(t *testing.T) {
	for _, tail := range staleTails {
		t.Run(fmt.Sprint(len(tail)), func(t *testing.T) {
			trap(t, func(c *cluster) error {
				a, leader := c.start("a", "abc"), c.puppet("c", 3)
				c.puppet("b", 2).mustAppend(bootstrapped, 0, commands(tail)...)
				leader.mustInstall(snapshotEnd, "snap")
				if !leader.append(snapshotEnd, 5) || !leader.append(snapshotEnd, 7, commands("xy")...) {
					return errors.New("the node rejects what follows the snapshot")
				}
				if kept := a.store.indexes(); !slices.Equal(kept, []uint64{6, 7}) {
					return fmt.Errorf("the node could send entries %v to others", kept)
				}
				c.must(a.expectApplied("snapxy"))
				a.restart()
				c.puppet("b", 4).mustAppend(position{7, 3}, 7)
				return a.expectApplied("snapxy")
			})
		})
	}
}

func TestStaleTailGoesAtStartAfterACrashInAnInstall(t *testing.T) {
	for _, tail := range staleTails {
		t.Run(fmt.Sprint(len(tail)), func(t *testing.T) {
			trap(t, func(c *cluster) error {
				a := c.start("a", "abc")
				c.puppet("b", 2).mustAppend(bootstrapped, 0, append(commands(tail[1:]), configuration("ab"))...)
				a.store.onDelete.fail()
				c.puppet("c", 3).install(snapshotEnd, "snap")
				a.store.onDelete.clear()
				a.restart()
				if !a.hasConfiguration("abc") {
					return errors.New("the node has a configuration that never committed")
				}
				if kept := a.store.indexes(); len(kept) > 0 {
					return fmt.Errorf("the node could send entries %v to others", kept)
				}
				c.puppet("b", 4).mustAppend(snapshotEnd, 6, commands("x")...)
				return a.expectApplied("snapx")
			})
		})
	}
}

func TestSecondInstallOverAStaleTail(t *testing.T) {
	mended(t, func(c *cluster) {
		a, leader := c.start("a", "abc"), c.puppet("c", 3)
		c.puppet("b", 2).mustAppend(bootstrapped, 0, commands("!!!!!!!!")...)
		leader.mustInstall(snapshotEnd, "snap")
		leader.mustInstall(position{6, 3}, "snapx")
		leader.mustAppend(position{6, 3}, 7, commands("y")...)
		c.must(a.expectApplied("snapxy"))
	})
}

func TestLogThatContinuesTheSnapshotStays(t *testing.T) {
	for keep, want := range map[uint64][]uint64{0: {4, 5}, 3: {3, 4, 5}, 100: {1, 2, 3, 4, 5}} {
		mended(t, func(c *cluster) {
			a := c.start("a", "abc")
			c.must(a.mended.Compact(c.t.Context(), keep)) // nothing new
			c.puppet("b", 2).mustAppend(bootstrapped, 3, commands("wxyz")...)
			synctest.Wait()
			c.must(a.mended.Compact(c.t.Context(), keep))
			a.restart()
			if kept := a.store.indexes(); !slices.Equal(kept, want) {
				c.t.Errorf("keeping %d left entries %v, want %v", keep, kept, want)
			}
			c.must(a.expectApplied("wx"))
		})
	}
}

func TestStartRefusesALogWithoutItsSnapshot(t *testing.T) {
	mended(t, func(c *cluster) {
		a := c.start("a", "abc")
		c.puppet("b", 2).mustAppend(bootstrapped, 3, commands("xyz")...)
		synctest.Wait()
		c.must(a.compact())
		a.stop()
		a.snapshots = new(memorySnapshots)
		if err := a.start(); err == nil || !strings.Contains(err.Error(), "a snapshot is missing") {
			c.t.Fatalf("Start returned %v", err)
		}
	})
}

func TestAppendMayReachBackIntoTheSnapshot(t *testing.T) {
	trap(t, func(c *cluster) error {
		a, leader := c.start("a", "abc"), c.puppet("c", 3)
		leader.mustInstall(snapshotEnd, "snap")
		if !leader.append(position{2, 3}, 3, commands("n")...) || !leader.append(position{3, 3}, 6, commands("apx")...) {
			return errors.New("the node rejects entries that it has")
		}
		if c.puppet("b", 2).append(position{2, 2}, 0) {
			c.t.Fatal("an append of an old term was accepted")
		}
		return a.expectApplied("snapx")
	})
}

func TestLateSnapshotUndoesNothing(t *testing.T) {
	t.Run("applied", func(t *testing.T) {
		trap(t, func(c *cluster) error {
			a, leader := c.start("a", "abc"), c.puppet("c", 3)
			leader.mustInstall(snapshotEnd, "snap")
			leader.mustAppend(snapshotEnd, 7, commands("xy")...)
			leader.mustInstall(snapshotEnd, "snap")
			return a.expectApplied("snapxy")
		})
	})
	t.Run("acknowledged", func(t *testing.T) {
		trap(t, func(c *cluster) error {
			a, leader := c.start("a", "abc"), c.puppet("c", 3)
			leader.mustAppend(bootstrapped, 0, append(commands("snap"), configuration("abcd"))...)
			leader.mustInstall(snapshotEnd, "snap")
			if !a.hasConfiguration("abcd") {
				return errors.New("the node forgot a configuration that it had acknowledged")
			}
			return a.expectApplied("snap")
		})
	})
}

func TestSnapshotOfAnOldTermIsRefused(t *testing.T) {
	mended(t, func(c *cluster) {
		a := c.start("a", "abc")
		c.puppet("b", 4).mustAppend(bootstrapped, 2, commands("x")...)
		if old := c.puppet("c", 3); old.install(snapshotEnd, "snap") || old.install(bootstrapped, "") {
			c.t.Fatal("it was accepted")
		}
		c.must(a.expectApplied("x"))
	})
}

func TestNodeOutlivesALeaderThatVanishesInASnapshot(t *testing.T) {
	trap(t, func(c *cluster) error {
		a := c.start("a", "abc")
		body, sender := io.Pipe()
		defer sender.Close()
		go c.puppet("b", 3).installFrom(snapshotEnd, 1<<30, body)
		_, err := sender.Write(make([]byte, 1<<20))
		c.must(err)
		time.Sleep(2 * time.Second)
		if !c.puppet("c", 4).append(bootstrapped, 2, commands("x")...) {
			return errors.New("the node still waits for the snapshot")
		}
		return a.expectApplied("x")
	})
}

func TestSlowSnapshotIsNotGivenUp(t *testing.T) {
	mended(t, func(c *cluster) {
		a, piece := c.start("a", "abc"), strings.Repeat("s", 512<<10)
		body, sender := io.Pipe()
		go func() {
			defer sender.Close()
			for range 8 {
				time.Sleep(2 * electionTimeout)
				_, _ = io.WriteString(sender, piece)
			}
		}()
		if !c.puppet("b", 3).installFrom(snapshotEnd, int64(8*len(piece)), body) || len(a.applied()) != 8*len(piece) {
			c.t.Fatal("it was not installed")
		}
	})
}

func TestOwnSnapshotDoesNotOvertakeAnInstall(t *testing.T) {
	trap(t, func(c *cluster) error {
		a, leader := c.start("a", "abc"), c.puppet("c", 3)
		leader.mustAppend(bootstrapped, 2, commands("s")...)
		synctest.Wait()
		time.AfterFunc(electionTimeout/2, a.tape.onPersist.hold())
		compacted := make(chan error)
		go func() { compacted <- a.compact() }()
		synctest.Wait()
		leader.mustInstall(snapshotEnd, "snap")
		c.must(<-compacted)
		if last := a.LastIndex(); last != snapshotEnd.index {
			return fmt.Errorf("the node believes that its log ends at %d", last)
		}
		return nil
	})
}

func TestCompactWaitsForAConfigurationToApply(t *testing.T) {
	mended(t, func(c *cluster) {
		a, leader := c.start("a", "abc"), c.puppet("c", 3)
		leader.mustAppend(bootstrapped, 2, commands("x")...)
		// The second configuration tells Raft that the first has committed.
		leader.mustAppend(position{2, 3}, 2, configuration("abcD"), configuration("abcd"))
		synctest.Wait()
		time.AfterFunc(electionTimeout/2, func() { leader.append(position{4, 3}, 4) })
		c.must(a.compact())
		if kept := a.store.indexes(); len(kept) > 0 {
			c.t.Fatalf("entries %v are left", kept)
		}
	})
}

func TestLastEntryIsOfTheLogOrTheSnapshot(t *testing.T) {
	mended(t, func(c *cluster) {
		a, leader := c.start("a", "abc"), c.puppet("c", 4)
		expect := func(want position) {
			c.t.Helper()
			if index, term := a.mended.LastEntry(); (position{index, term}) != want {
				c.t.Errorf("the last entry is %d in term %d, want %v", index, term, want)
			}
		}
		expect(bootstrapped)
		leader.mustInstall(snapshotEnd, "snap")
		expect(snapshotEnd)
		leader.mustAppend(snapshotEnd, 0, commands("x")...)
		expect(position{6, 4})
	})
}
