package sim_test

import (
	"errors"
	"testing"

	"holdfast/cluster/api"
	"holdfast/server/client"
	"holdfast/test/sim"
)

// A node that has yet to confirm its users needs a leader before it even looks at EXEC.
func TestExecWithoutALeaderSaysTryAgain(t *testing.T) {
	sim.Run(t, func(c *sim.Cluster) {
		n := c.Form(3)[2]
		n.Kill()
		c.Cut(n)
		n.Start()
		c.Eventually("n to answer", func() error {
			_, err := n.Try("INFO", "raft")
			return err
		})
		conn := n.Dial()
		_, began := conn.Do(c.Context(), "MULTI")
		c.Heal()
		_, queued := conn.Do(c.Context(), "SET", "k", "v")
		if err := errors.Join(began, queued); err != nil {
			c.Fatal(err)
		}
		c.Cut(n)
		if _, err := conn.Do(c.Context(), "EXEC"); !errors.Is(err, client.Error(api.ErrTryAgain.Error())) {
			c.Errorf("EXEC gives %v", err)
		}
	})
}
