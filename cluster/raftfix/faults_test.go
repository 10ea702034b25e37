package raftfix

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/raft"
)

// The seed fixes the faults. Raft's timers are random still, so runs differ.
func TestReplicasAgreeThroughRandomFaults(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			mended(t, func(c *cluster) { runFaults(c, rand.New(rand.NewPCG(seed, 0))) })
		})
	}
}

func runFaults(c *cluster, random *rand.Rand) {
	c.form("abc")
	writes := map[string]raft.ApplyFuture{}
	history := ""
	checkPrefixes := func() {
		for _, n := range c.nodes {
			if state := n.applied(); strings.HasPrefix(state, history) {
				history = state
			} else if !strings.HasPrefix(history, state) {
				c.t.Fatalf("node %s applied\n%s\nand another\n%s", n.name, state, history)
			}
		}
	}
	for range 150 {
		for _, n := range c.nodes { // an isolated leader grows a tail that never commits
			for range random.IntN(8) {
				if n.leads() {
					command := fmt.Sprintf("<%d>", len(writes))
					writes[command] = n.Apply([]byte(command), 0)
				}
			}
		}
		checkPrefixes()
		switch n := c.nodes[random.IntN(len(c.nodes))]; random.IntN(8) {
		case 0:
			c.network.isolate(n.name, true)
		case 1, 2, 3:
			c.network.isolate(n.name, false)
		case 4:
			n.restart()
		case 5, 6:
			c.must(n.compact())
		case 7:
			c.must(n.mended.Campaign(n.server()))
		}
		time.Sleep(time.Duration(random.Int64N(int64(2 * electionTimeout))))
		checkPrefixes()
	}

	for _, n := range c.nodes {
		c.network.isolate(n.name, false)
	}
	time.Sleep(2 * bulkTimeout)
	leader := c.leader(c.nodes...)
	leader.write("end")
	for _, n := range c.nodes {
		if !n.catchesUp(leader, time.Second) {
			c.t.Fatalf("node %s never catches up", n.name)
		}
	}
	checkPrefixes()
	acknowledged := 0
	for command, future := range writes {
		count := strings.Count(history, command)
		if future.Error() == nil {
			acknowledged++
		}
		if count > 1 || count == 0 && future.Error() == nil {
			c.t.Errorf("%s ended with %v, and applied %d times", command, future.Error(), count)
		}
	}
	if acknowledged == 0 {
		c.t.Error("no write was acknowledged")
	}
}
