//go:build redis

package conformance

import (
	"flag"
	"testing"

	"holdfast/core"
	"holdfast/core/command"
	"holdfast/server/client"
	"holdfast/test/conformance/compare"
	"holdfast/test/conformance/target"
)

var record = flag.Bool("record", false, "write Redis's replies into the transcripts that lack them")

func TestTranscriptsOnRedis(t *testing.T) {
	if !*record {
		runTranscripts(t, target.Redis)
		return
	}
	for _, tr := range transcripts(t) {
		tr.Record(t, target.Redis)
	}
}

func TestRandomCommandsOnRedis(t *testing.T) {
	redis := target.Redis(t, "")
	tally := compareRandom(t, target.Bare, redis, 30_000)
	if sum(tally.Sent) < 10*compare.EpisodeLength {
		return // too few to expect every command
	}
	conn, err := client.Dial(t.Context(), redis.Addr, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for _, info := range core.Commands() {
		theirs, err := conn.Do(t.Context(), "COMMAND", "INFO", info.Name)
		if err != nil {
			t.Fatal(err)
		}
		if !theirs.Items[0].IsNull() && !info.Flags.Has(command.Local) && tally.Succeeded[info.Name] == 0 {
			t.Errorf("no generator made a valid %s", info.Name)
		}
	}
}
