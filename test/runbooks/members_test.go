package runbooks

import (
	"testing"

	"holdfast/test/runbooks/page"
)

func TestGrowToFiveAndRemoveANode(t *testing.T) {
	t.Parallel()
	site := Form(t)
	load := startLoad(t, site.Awake()...)
	site.Follow("Grow to five")
	site.AwaitVoters(site.Nodes[:5]...)
	site.CheckDigests()

	site.Follow("Remove a node")
	if status := site.Host("db5").Wait(); status != 0 {
		t.Errorf("the removed node exited with %d", status)
	}
	load.finish(site.Host("db4").Node)
}

func TestReplaceADeadNode(t *testing.T) {
	t.Parallel()
	site := Form(t)
	load := startLoad(t, site.Nodes[:2]...)
	site.Host("db1").Do("RAFT", "TRANSFER", "n3")
	site.Host("db3").Kill()
	site.Follow("Replace a dead node")
	site.AwaitVoters(site.Awake()...)
	load.finish(site.Host("db4").Node)
	site.CheckDigests()
}

func TestRestartOneByOneAndReplaceAFolder(t *testing.T) {
	t.Parallel()
	site := Form(t)
	load := startLoad(t, site.Awake()...)
	for _, step := range page.Find(t, Page, "Restart one by one").Steps() {
		site.Take(step)
		load.awaitProgress()
	}
	site.Follow("Replace a lost or damaged folder")
	load.finish(site.Host("db2").Node)
	site.CheckDigests()
}
