//go:build long

package cluster

import (
	"math/rand/v2"
	"testing"

	"holdfast/test/harness"
	"holdfast/test/harness/nodetest"
)

// It needs a machine that does nothing else, since three nodes compute at once.
func TestTheLongestScriptCausesNoElection(t *testing.T) {
	outlastRunawayScripts(t, harness.WithDefaultTimeout)
}

// It needs about 10 GiB of memory, and a machine that does nothing else.
func TestTheLargestValueCausesNoElection(t *testing.T) {
	c := harness.Start(t, 3, harness.WithDefaultTimeout)
	leader := c.Leader()
	followers := c.Except(leader)
	term := leader.InfoInt("raft", "raft_term")
	load := nodetest.StartCounting(t, c.Nodes...)
	value, random := make([]byte, 512<<20), rand.NewChaCha8([32]byte{})
	for _, route := range [][2]*harness.Node{{leader, followers[0]}, {followers[1], leader}} {
		_, _ = random.Read(value) // never fails
		route[0].Do("SET", "largest", string(value))
		if route[1].Do("GET", "largest").Text != string(value) {
			t.Fatalf("%s does not give back what %s was sent", route[1].ID, route[0].ID)
		}
	}
	if _, err := leader.Try("APPEND", "largest", "x"); err == nil {
		t.Error("a value grew past 512 MiB")
	}
	load.Finish(leader)
	for _, node := range c.Nodes {
		if got := node.InfoInt("raft", "raft_term"); got != term {
			t.Errorf("%s is in term %d, after %d", node.ID, got, term)
		}
	}
}
