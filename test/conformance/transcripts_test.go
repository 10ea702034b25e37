package conformance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"holdfast/core"
	"holdfast/test/conformance/target"
	"holdfast/test/conformance/transcript"
)

func TestTranscriptsOnBareMachine(t *testing.T) { runTranscripts(t, target.Bare) }
func TestTranscriptsOnTwin(t *testing.T)        { runTranscripts(t, target.Twin) }
func TestTranscriptsOnCluster(t *testing.T)     { runTranscripts(t, target.Cluster) }

func TestEveryCommandIsInATranscript(t *testing.T) {
	used := map[string]bool{}
	for _, tr := range transcripts(t) {
		for _, step := range tr.Steps {
			for n := range min(len(step.Args), 2) {
				used[strings.ToLower(strings.Join(step.Args[:n+1], "|"))] = true
			}
		}
	}
	for _, info := range core.Commands() {
		names := []string{info.Name}
		for _, sub := range info.Subcommands {
			names = append(names, sub.Name)
		}
		for _, name := range names {
			if !used[name] {
				t.Errorf("%s is in no transcript", name)
			}
		}
	}
}

func runTranscripts(t *testing.T, start target.Starter) {
	for name, tr := range transcripts(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tr.Run(t, start)
		})
	}
}

func transcripts(t *testing.T) map[string]*transcript.Transcript {
	paths, _ := filepath.Glob("transcripts/*.txt")
	all := map[string]*transcript.Transcript{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err == nil {
			all[strings.TrimSuffix(filepath.Base(path), ".txt")], err = transcript.Parse(path, string(text))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return all
}
