package cli

import (
	"testing"

	"holdfast/test/harness"
)

func TestOldMemberStopsNoNodeOfARecoveredCluster(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, 3)
	recovered, joiner, old := c.Nodes[0], c.Nodes[1], c.Nodes[2]
	recovered.Do("SET", "k", "v")
	recovered.AwaitServing()
	harness.KillAll(c.Nodes...)
	mustPrint(t, 0, "new cluster", "recover", "--dir", recovered.Dir)
	joiner.Wipe()
	harness.StartAll(recovered, joiner)

	old.Start()
	for _, called := range []*harness.Node{recovered, joiner} {
		old.AwaitOutput(`unreachable.*member=` + called.ID + `.*another data folder`)
	}
	for _, called := range []*harness.Node{recovered, joiner} {
		if got := called.Do("GET", "k").Text; got != "v" {
			t.Errorf("%s has %q", called.ID, got)
		}
	}
}
