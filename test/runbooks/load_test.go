package runbooks

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"holdfast/test/harness"
)

// A load has a client for each of some nodes, which pushes numbered items onto a
// list of its own. After an error it goes on with the next number.
type load struct {
	t       *testing.T
	writers []*writer
	stop    func()
}

type writer struct {
	list         string
	acknowledged []string // the writer's own until the load stops
	count        atomic.Int64
}

func startLoad(t *testing.T, nodes ...*harness.Node) *load {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	l := &load{t: t, stop: func() { cancel(); running.Wait() }}
	t.Cleanup(l.stop)
	for _, node := range nodes {
		w := &writer{list: "list:" + node.ID}
		l.writers = append(l.writers, w)
		running.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				if _, err := node.Try("RPUSH", w.list, fmt.Sprint(n)); err == nil {
					w.acknowledged = append(w.acknowledged, fmt.Sprint(n))
					w.count.Add(1)
				}
				time.Sleep(2 * time.Millisecond) // each item takes a connection, and ports must not run out
			}
		})
	}
	l.awaitProgress()
	return l
}

func (l *load) awaitProgress() {
	l.t.Helper()
	for _, w := range l.writers {
		goal := w.count.Load() + 5
		harness.Eventually(l.t, "writes to "+w.list, func() error {
			if w.count.Load() < goal {
				return errors.New("too few are acknowledged")
			}
			return nil
		})
	}
}

// finish stops the load, and requires that a node has all of it.
func (l *load) finish(reader *harness.Node) {
	l.t.Helper()
	l.awaitProgress()
	l.stop()
	l.check(reader)
}

// check requires each acknowledged item, once and in order.
func (l *load) check(reader *harness.Node) {
	l.t.Helper()
	for _, w := range l.writers {
		missing, seen := w.acknowledged, map[string]bool{}
		for _, item := range reader.Do("LRANGE", w.list, "0", "-1").Items {
			if seen[item.Text] {
				l.t.Fatalf("%s has item %s twice", w.list, item.Text)
			}
			if seen[item.Text] = true; len(missing) > 0 && missing[0] == item.Text {
				missing = missing[1:]
			}
		}
		if len(missing) > 0 {
			l.t.Fatalf("%s lacks item %s, which was acknowledged", w.list, missing[0])
		}
	}
}
