package cluster

import (
	"fmt"
	"testing"

	"holdfast/test/harness"
	"holdfast/test/harness/nodetest"
)

func TestNoElementIsLostToAClientThatHasClosed(t *testing.T) {
	t.Parallel()
	const rounds = 10
	c := harness.Start(t, 3)
	var keys []string
	for _, popper := range c.Nodes {
		for _, pusher := range c.Nodes {
			conn := pusher.Dial()
			for range rounds {
				key := fmt.Sprint("queue:", len(keys))
				_ = nodetest.Send(t, popper, "BLPOP", key, "0").Close()
				if _, err := conn.Do(t.Context(), "RPUSH", key, "x"); err != nil {
					t.Fatal(err)
				}
				keys = append(keys, key)
			}
		}
	}
	for _, key := range keys {
		harness.Eventually(t, "the element in "+key, func() error {
			if got, err := c.Nodes[0].Try("LLEN", key); err != nil || got.Int != 1 {
				return fmt.Errorf("its length is %s (%w)", got, err)
			}
			return nil
		})
	}
	c.CheckDigests()
}
