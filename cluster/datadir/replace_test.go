package datadir

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"holdfast/cluster/disk"
)

var storeFiles = []string{BoltFile, JournalFile, SnapshotDir}

func fillWith(text string) Filler {
	return func(path string, identity *Identity) (err error) {
		identity.Cluster = text
		for _, file := range storeFiles {
			err = errors.Join(err, os.WriteFile(filepath.Join(path, file), []byte(text), 0o600))
		}
		return err
	}
}

// usedFolder returns a folder whose cluster, and each of whose stores, is "old".
func usedFolder(t *testing.T) string {
	t.Helper()
	dir, err := OpenUnused(filepath.Join(t.TempDir(), "data"))
	must(t, err)
	defer dir.Close()
	kept, err := dir.Replace("n7", fillWith("old"))
	if must(t, err); kept != "" {
		t.Fatalf("kept %s of an empty folder", kept)
	}
	return dir.Path()
}

func wantFolder(t *testing.T, path, want string) {
	t.Helper()
	dir, err := Open(disk.OS{}, path, "n7")
	must(t, err)
	defer dir.Close()
	for _, file := range storeFiles {
		if got, _ := os.ReadFile(filepath.Join(path, file)); string(got) != want || dir.Identity().Cluster != want {
			t.Fatalf("%s of cluster %q is %q, want %q", file, dir.Identity().Cluster, got, want)
		}
	}
}

func TestReplaceKeepsTheOldFiles(t *testing.T) {
	path := usedFolder(t)
	dir, err := OpenUsed(path)
	must(t, err)
	_, err = OpenUsed(path)
	wantRefusal(t, err, "in use")

	_, err = dir.Replace("n7", func(string, *Identity) error { return errors.New("the disk is full") })
	wantRefusal(t, err, "the disk is full")
	if files, _ := (disk.OS{}).List(path); len(files) != len(storeFiles)+1 {
		t.Errorf("a failure left %q", files)
	}
	kept, err := dir.Replace("n7", fillWith("new"))
	must(t, errors.Join(err, dir.Close()))
	wantFolder(t, path, "new")
	wantFolder(t, kept, "old")
}

func TestEveryCrashOfReplaceLeavesTheOldFolderOrTheNew(t *testing.T) {
	identity := newIdentity("n7")
	incoming, replaced := incomingPrefix+identity.Instance, replacedPrefix+identity.Instance
	renames := [][2]string{{incoming + disk.TempSuffix, incoming}}
	for _, file := range slices.Concat([]string{IdentityFile}, storeFiles) {
		renames = append(renames, [2]string{file, filepath.Join(replaced, file)}, [2]string{filepath.Join(incoming, file), file})
	}
	for done := range len(renames) + 1 {
		path := usedFolder(t)
		must(t, (&Dir{fs: disk.OS{}, path: path}).prepare(filepath.Join(path, renames[0][0]), identity, fillWith("new")))
		for _, rename := range renames[:done] {
			to := filepath.Join(path, rename[1])
			must(t, errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), os.Rename(filepath.Join(path, rename[0]), to)))
		}
		if done == 0 {
			wantFolder(t, path, "old")
		} else {
			wantFolder(t, path, "new")
			wantFolder(t, filepath.Join(path, replaced), "old")
		}
	}
}

func TestAnInterruptedRestoreIsNoEmptyFolder(t *testing.T) {
	path := t.TempDir()
	leftover := filepath.Join(path, incomingPrefix+"0123456789abcdef"+disk.TempSuffix)
	must(t, os.Mkdir(leftover, 0o700))
	_, err := Open(disk.OS{}, path, "")
	wantRefusal(t, err, "interrupted")

	dir, err := OpenUnused(path)
	must(t, err)
	_, err = dir.Replace("n7", fillWith("new"))
	must(t, errors.Join(err, dir.Close()))
	wantFolder(t, path, "new")
	if _, err := os.Stat(leftover); err == nil {
		t.Error("the first attempt's files are still there")
	}
}
