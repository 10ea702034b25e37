package sim_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"

	"holdfast/server/client"
	"holdfast/test/harness/locktest"
	"holdfast/test/harness/nodetest"
	"holdfast/test/sim"
)

func TestTokensAndIDsKeepRising(t *testing.T) {
	t.Parallel()
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		c.Nodes[0].Do("SEQ.CREATE", "events", "TIME")
		var last [3]int64
		drawAfter := func(event string) {
			c.Helper()
			for _, node := range c.Nodes {
				// Each lease is left to expire.
				token := locktest.Acquire(c, node, "1", "WAIT", "0")
				timeID, _ := strconv.ParseInt(node.Do("SEQ.NEXT", "events").Text, 10, 64)
				drawn := [3]int64{token, node.Do("SEQ.NEXT", "orders").Int, timeID}
				for i, kind := range []string{"token", "ID", "time ID"} {
					if drawn[i] <= last[i] {
						c.Fatalf("after %s, %s gave the %s %d after %d", event, node.ID, kind, drawn[i], last[i])
					}
				}
				last = drawn
			}
			locktest.AwaitFree(c, c.Nodes[0]) // so that no held lock carries the last token
		}
		restart := func() {
			c.KillAll(c.Nodes...)
			c.StartAll(c.Nodes...)
		}

		drawAfter("the start")
		drawAfter("expiry")
		c.Nodes[0].Do("FLUSHALL")
		drawAfter("FLUSHALL")
		restart()
		drawAfter("a restart from the log")
		for _, node := range c.Nodes {
			node.Do("RAFT", "SNAPSHOT")
		}
		restart()
		drawAfter("a restart from snapshots")
		c.CheckDigests()
	})
}

func TestAThousandBuyersTakeAHundredItems(t *testing.T) {
	t.Parallel()
	const buyers, items = 1000, 100
	sim.Run(t, func(c *sim.Cluster) {
		c.Form(3)
		c.Nodes[0].Do("SET", "stock", fmt.Sprint(items))
		ctx, cancel := context.WithTimeout(c.Context(), sim.Patience)
		defer cancel()

		var (
			shoppers  sync.WaitGroup
			doorsOpen = make(chan struct{})
			replies   [buyers]client.Value
		)
		for i := range buyers {
			conn := c.Nodes[i%len(c.Nodes)].Dial()
			shoppers.Go(func() {
				<-doorsOpen
				var err error
				if replies[i], err = conn.Do(ctx, "INCREX", "stock", "BYINT", "-1", "LBOUND", "0"); err != nil {
					c.Errorf("buyer %d: %v", i, err)
				}
			})
		}
		close(doorsOpen)
		if shoppers.Wait(); c.Failed() {
			return
		}

		var leftAfterSale []int64
		for i, reply := range replies {
			if left, change := reply.Items[0].Int, reply.Items[1].Int; change == -1 {
				leftAfterSale = append(leftAfterSale, left)
			} else if change != 0 || left != 0 {
				c.Errorf("buyer %d was turned away with\n%s", i, reply)
			}
		}
		slices.Sort(leftAfterSale)
		if len(leftAfterSale) != items || leftAfterSale[0] != 0 || leftAfterSale[items-1] != items-1 || len(slices.Compact(leftAfterSale)) != items {
			c.Errorf("the sales left %v, want each of 0 to %d once", leftAfterSale, items-1)
		}
		nodetest.Expect(c, c.Nodes[1], `"0"`, "GET", "stock")
		c.CheckDigests()
	})
}
