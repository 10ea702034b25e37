package conformance

import (
	"flag"
	"fmt"
	"path/filepath"
	"testing"

	"holdfast/test/conformance/compare"
	"holdfast/test/conformance/target"
)

var (
	firstSeed    = flag.Uint64("seed", 1, "the first seed of the random commands")
	commandCount = flag.Int("commands", 0, "how many random commands to compare, instead of each test's own number")
)

func TestRandomCommandsOnTwin(t *testing.T) {
	compareRandom(t, target.Twin, target.Bare(t, ""), 2*compare.EpisodeLength)
}

func compareRandom(t *testing.T, ours target.Starter, oracle target.Target, count int) compare.Tally {
	const maxFailures = 5

	paths, _ := filepath.Glob("generators/*.txt")
	suite, err := compare.Load(paths...)
	if err != nil {
		t.Fatal(err)
	}
	if *commandCount > 0 {
		count = *commandCount
	}
	tally := compare.Tally{Sent: map[string]int{}, Succeeded: map[string]int{}}
	for seed, failures := *firstSeed, 0; count > 0 && failures < maxFailures; seed++ {
		if !t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) { suite.Run(t, ours(t, ""), oracle, seed, tally) }) {
			t.Logf("to repeat: go test -tags redis ./test/conformance -run %s -seed %d -commands %d",
				t.Name(), seed, compare.EpisodeLength)
			failures++
		}
		count -= compare.EpisodeLength
	}
	t.Logf("compared %d commands, of which %d were not errors", sum(tally.Sent), sum(tally.Succeeded))
	return tally
}

func sum(counts map[string]int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}
