package formats

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"holdfast/cluster/disk"
	"holdfast/test/conformance/target"
	"holdfast/test/conformance/transcript"
	"holdfast/test/harness"
)

// The names in a version's folder, and in its archive.
const (
	archiveFile = "data.zip"
	answersFile = "answers.txt"

	nodeDir     = "folder"
	backupFile  = "backup"
	repliesFile = "replies.txt"
)

func keptDir(version int) string { return fmt.Sprint("testdata/v", version) }

func TestKeptDataOpens(t *testing.T) {
	// Each returns a data folder, given what the archive holds.
	ways := map[string]func(t *testing.T, unpacked string) string{
		"folder": func(_ *testing.T, unpacked string) string { return filepath.Join(unpacked, nodeDir) },
		"recovered": func(t *testing.T, unpacked string) string {
			return rebuild(t, filepath.Join(unpacked, nodeDir), "recover")
		},
		"restored": func(t *testing.T, unpacked string) string {
			return rebuild(t, t.TempDir(), "restore", filepath.Join(unpacked, backupFile))
		},
	}
	for version := 1; version <= disk.FormatVersion; version++ {
		for name, open := range ways {
			t.Run(fmt.Sprintf("v%d/%s", version, name), func(t *testing.T) {
				t.Parallel()
				unpacked := unpack(t, filepath.Join(keptDir(version), archiveFile))
				node := serve(t, open(t, unpacked))
				read(t, filepath.Join(keptDir(version), answersFile)).Run(t, on(node))
				read(t, filepath.Join(unpacked, repliesFile)).Run(t, on(node))
			})
		}
	}
}

func unpack(t *testing.T, path string) string {
	archive, err := zip.OpenReader(path)
	if err != nil {
		t.Fatalf(`%v: a new version of the formats needs "make keep-formats"`, err)
	}
	defer archive.Close()
	dir := t.TempDir()
	check(t, os.CopyFS(dir, archive))
	return dir
}

// rebuild skips nothing, so that tokens and IDs go on as they do in the folder.
func rebuild(t *testing.T, dir string, args ...string) string {
	run(t, append(args, "--dir", dir, "--skip", "0")...)
	return dir
}

func run(t *testing.T, args ...string) {
	t.Helper()
	if output, status := harness.Run(t, args...); status != 0 {
		t.Fatalf("%s exited with %d:\n%s", args[0], status, output)
	}
}

func serve(t *testing.T, dir string) *harness.Node {
	node := harness.New(t).Add()
	node.Dir = dir
	harness.StartAll(node)
	return node
}

func read(t *testing.T, path string) *transcript.Transcript {
	text, err := os.ReadFile(path)
	check(t, err)
	return parse(t, path, string(text))
}

func parse(t *testing.T, path, text string) *transcript.Transcript {
	tr, err := transcript.Parse(path, text)
	check(t, err)
	return tr
}

// on is for transcripts in which nothing waits, and no time has to pass.
func on(node *harness.Node) target.Starter {
	return func(*testing.T, string) target.Target { return target.Target{Addr: node.Addr} }
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
