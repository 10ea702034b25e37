//go:build keep

package formats

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"

	"holdfast/cluster/datadir"
	"holdfast/cluster/disk"
	"holdfast/test/harness"
)

// errorWords follow an error's code, and are no part of a format.
var errorWords = regexp.MustCompile(`(?m)^(\(error\) \w+) .*`)

// TestKeep writes the test data of the present version of the formats.
func TestKeep(t *testing.T) {
	kept := keptDir(disk.FormatVersion)
	if _, err := os.Stat(kept); err == nil {
		t.Fatalf("%s exists, and kept data never changes: a change to a format raises disk.FormatVersion", kept)
	}
	buildACenturyAhead(t)
	packed, result := t.TempDir(), t.TempDir()
	h := newHistory(t, filepath.Join(packed, nodeDir))

	h.addAndRemoveMember()
	h.makeState("snapshot")
	h.node.Do("RAFT", "SNAPSHOT")

	h.logUnderOnce("snapshot", parse(t, questionsFile, forPlace(t, questionsFile, "snapshot")))
	h.logTranscripts()
	h.addAndRemoveMember()
	h.makeState("bolt")
	h.node.Do("RAFT", "DIGEST")
	lastInBolt := h.lastIndex()
	h.node.Stop() // which moves all entries into Bolt
	harness.StartAll(h.node)

	firstInJournal := h.lastIndex() + 1
	h.makeState("journal")
	run(t, "backup", filepath.Join(packed, backupFile), "--addr", h.node.Addr)
	h.node.Kill()
	if !boltHas(t, h.node.Dir, lastInBolt) || boltHas(t, h.node.Dir, firstInJournal) {
		t.Fatal("the node had time to move the last entries into Bolt: try again on a quieter machine")
	}
	check(t, os.WriteFile(filepath.Join(packed, repliesFile), h.replies.Bytes(), 0o600))
	pack(t, packed, filepath.Join(result, archiveFile))

	answers := filepath.Join(result, answersFile)
	parse(t, answers, forPlace(t, questionsFile, "snapshot", "bolt", "journal")).Record(t, on(serve(t, h.node.Dir)))
	recorded, err := os.ReadFile(answers)
	check(t, errors.Join(err, os.WriteFile(answers, errorWords.ReplaceAll(recorded, []byte("$1 {{*}}")), 0o600)))
	if !t.Failed() {
		check(t, os.CopyFS(kept, os.DirFS(result)))
	}
}

// buildACenturyAhead has the harness build the released binary, but for its wall clock.
func buildACenturyAhead(t *testing.T) {
	overlay := harness.Overlay(t, "cluster/host.go", "time.Now", "func() time.Time { return time.Now().Add(100 * 365 * 24 * time.Hour) }")
	t.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" "+overlay)
}

func boltHas(t *testing.T, dir string, index uint64) bool {
	db, err := raftboltdb.New(raftboltdb.Options{Path: filepath.Join(dir, datadir.BoltFile), BoltOptions: &bbolt.Options{ReadOnly: true}})
	check(t, err)
	defer db.Close()
	return db.GetLog(index, new(raft.Log)) == nil
}

func pack(t *testing.T, dir, path string) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	check(t, errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close()))
	check(t, os.WriteFile(path, packed.Bytes(), 0o600))
}
