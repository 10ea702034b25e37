package raftfix

import (
	"errors"
	"testing"
)

// Plain Raft ends the process in each of these, so they have no plain twin.

func TestTermThatCannotBeSavedHaltsTheNode(t *testing.T) {
	mended(t, func(c *cluster) {
		a := c.start("a", "abc")
		a.store.onSet.fail()
		if c.puppet("b", 5).requestVote(bootstrapped) || a.CurrentTerm() == 5 {
			c.t.Error("the node acted on a term that it has not saved")
		}
	})
}

func TestCommittedEntryThatCannotBeReadHaltsTheNode(t *testing.T) {
	mended(t, func(c *cluster) {
		a, leader := c.start("a", "abc"), c.puppet("b", 2)
		leader.mustAppend(bootstrapped, 1, commands("x")...)
		a.store.onRead.fail()
		if leader.append(position{2, 2}, 2) || a.applied() != "" {
			c.t.Error("the node went on without the entry")
		}
	})
}

func TestStoreThatFailsDuringStartIsAnError(t *testing.T) {
	mended(t, func(c *cluster) {
		a := c.start("a", "abc")
		c.puppet("b", 2).mustAppend(bootstrapped, 1, commands("x")...)
		for reads := 0; ; reads++ {
			a.stop()
			left := reads
			a.store.onRead.set(func() error {
				if left--; left == -1 {
					return errDisk
				}
				return nil
			})
			err := a.start()
			if left >= 0 {
				c.must(err)
				break
			}
			if !errors.Is(err, errDisk) {
				c.t.Fatalf("with read %d failing, the start gave %v", reads, err)
			}
		}
		a.stop()
		a.store.onSet.fail()
		if err := a.start(); !errors.Is(err, errDisk) {
			c.t.Fatalf("with writes failing, the start gave %v", err)
		}
	})
}
