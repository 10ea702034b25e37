//go:build long

package sim_test

import (
	"os/exec"
	"regexp"
	"testing"

	"holdfast/test/harness"
)

// TestPlantedBugs breaks the product in one way at a time. The random rounds must find each.
func TestPlantedBugs(t *testing.T) {
	const violation = `\{\w+:\d+\}: ` // a history's, which begins with the key
	for _, bug := range []struct {
		name, file string
		edits      []string
		symptom    string
	}{
		{"dead-leader-kept", "cluster/raftfix/staleleader.go", []string{`leader != "" &&`, `leader == "nobody" &&`}, "no progress"},
		{"uncommitted-removal-sent", "cluster/raftfix/removal.go", []string{"return isConfiguration", "return false && isConfiguration"}, "no progress"},
		{"founding-at-once", "cluster/form.go", []string{"< listenPeriod", "< 0"}, "belongs to a second cluster"},
		{"no-term-check", "cluster/leader/termcheck.go", []string{"needed <= 0 ||", "true ||"}, violation},
		{"batches-repeat", "fsm/member.go", []string{"part.Number <= row.lastBatch", "false"}, violation},
		{"journal-not-synced", "cluster/logstore/journal/journal.go", []string{"j.file.Sync()", "error(nil)"}, `is damaged|replicas differ|is an old copy|` + violation},
		{"expiry-by-local-clock", "cluster/leader/reign.go", []string{"r.Clock.Now()", "r.WallTime().UnixMicro()"}, `time jumped|` + violation},
		{"spop-without-seed", "core/sets.go", []string{
			"import (", `import ("math/rand/v2"; "holdfast/core/random"`, "tx.Chance()", "new(random.Source(rand.Uint64()))",
		}, `replicas differ|\{set:\d+\}: `},
		{"exec-ignores-watch", "core/transactions.go", []string{"disturbed := in.More()", "disturbed := false"}, `\{transfer:\d+\}: `},
		{"wiped-node-keeps-its-id", "cluster/datadir/identity.go", []string{"randomHex(instanceBytes)", `"0000000000000000"`}, `is an old copy|` + violation},
	} {
		t.Run(bug.name, func(t *testing.T) {
			overlay := harness.Overlay(t, bug.file, bug.edits...)
			output, _ := exec.CommandContext(t.Context(), "go", "test", overlay, "-vet=off", "-timeout=0", "-run=^TestRandom$", ".", "-seeds=3000", "-evidence="+t.TempDir()).CombinedOutput()
			found := regexp.MustCompile(`(?s)--- FAIL: TestRandom/(seed-\d+).*?([^\n]*(?:` + bug.symptom + `)[^\n]*)`).FindSubmatch(output)
			if found == nil {
				t.Fatalf("no round has failed with %q:\n%s", bug.symptom, output)
			}
			t.Logf("%s: %.200s", found[1], found[2])
		})
	}
}
