package simdisk

import (
	"bytes"
	"errors"
	"io/fs"
	"testing"

	"holdfast/cluster/disk"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The crash tests of other packages mean something only if this disk is harsh.
func TestUnsyncedWritesAreKeptDroppedAndTorn(t *testing.T) {
	before, after := bytes.Repeat([]byte("a"), 2*blockBytes), bytes.Repeat([]byte("b"), blockBytes)
	d := New()
	must(t, disk.WriteFile(d, "/f", before))
	file, err := d.Open("/f")
	must(t, err)
	_, err = file.WriteAt(after, blockBytes)
	must(t, err)

	seen := map[string]bool{}
	for seed := range uint64(5) {
		data, err := disk.ReadFile(d.PowerLost(seed), "/f")
		must(t, err)
		switch {
		case !bytes.Equal(data[:blockBytes], before[:blockBytes]):
			t.Fatal("a block that was not written changed")
		case bytes.Equal(data, before):
			seen["dropped"] = true
		case bytes.Equal(data[blockBytes:], after):
			seen["kept"] = true
		default:
			seen["torn"] = true
		}
	}
	if len(seen) != 3 {
		t.Fatalf("outcomes: %v", seen)
	}
}

func TestNameNeedsItsFolderSynced(t *testing.T) {
	d := New()
	file, err := d.Create("/f")
	must(t, err)
	must(t, file.Sync())
	d = d.Killed()
	_, err = d.Open("/f")
	must(t, err)
	if _, err := d.PowerLost(0).Open("/f"); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("before the folder's sync: %v", err)
	}
	must(t, d.SyncDir("/"))
	_, err = d.PowerLost(0).Open("/f")
	must(t, err)
}

func TestSecondSyncDoesNotMendAFailedOne(t *testing.T) {
	d := New()
	must(t, disk.WriteFile(d, "/f", []byte("old")))
	file, err := d.Open("/f")
	must(t, err)
	_, err = file.WriteAt([]byte("new"), 0)
	must(t, err)
	d.Fail(0, 1)
	if err := file.Sync(); !errors.Is(err, ErrInjected) {
		t.Fatalf("Sync = %v", err)
	}
	must(t, file.Sync())
	if data, _ := disk.ReadFile(d.PowerLost(0), "/f"); string(data) != "old" {
		t.Fatalf("after a power loss: %q", data)
	}
}
