package agent

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"holdfast/cluster/disk"
)

func newFS(t *testing.T, trap Trap) (fsys faultyFS, path string) {
	dir := t.TempDir()
	a := &agent{planPath: filepath.Join(dir, "plan"), unsynced: newUnsynced()}
	must(Plan{Trap: trap}.Write(a.planPath))
	a.reload()
	return faultyFS{agent: a}, filepath.Join(dir, "file")
}

func filled(letter byte) []byte { return bytes.Repeat([]byte{letter}, 32*sectorBytes) }

func overwrite(fsys disk.FS, path string, letter byte) disk.File {
	file, err := fsys.Open(path)
	must(err)
	_, err = file.WriteAt(filled(letter), 0)
	must(err)
	return file
}

func contents(path string) []byte {
	data, err := os.ReadFile(path)
	must(err)
	return data
}

func TestPowerLossKeepsOnlyWhatWasSynced(t *testing.T) {
	fsys, path := newFS(t, Trap{})
	must(disk.WriteFile(fsys, path, filled('a')))
	must(overwrite(fsys, path, 'b').Sync())
	overwrite(fsys, path, 'c')
	overwrite(fsys, path, 'd')
	fsys.unsynced.lose(0)
	if !bytes.Equal(contents(path), filled('b')) {
		t.Errorf("the file holds %.20q", contents(path))
	}
}

func TestPowerLossTearsAWrite(t *testing.T) {
	fsys, path := newFS(t, Trap{})
	must(disk.WriteFile(fsys, path, filled('a')))
	overwrite(fsys, path, 'b')
	fsys.unsynced.lose(1)
	for _, letter := range []byte("ab") {
		if !bytes.Contains(contents(path), filled(letter)[:sectorBytes]) {
			t.Errorf("no sector holds %c", letter)
		}
	}
}

func TestPowerLossUndoesARename(t *testing.T) {
	fsys, path := newFS(t, Trap{})
	must(disk.WriteFile(fsys, path, filled('a')))
	must(disk.WriteFile(fsys, path+"2", filled('b')))
	must(fsys.Rename(path+"2", path))
	fsys.unsynced.lose(0)
	if !bytes.Equal(contents(path), filled('a')) || !bytes.Equal(contents(path+"2"), filled('b')) {
		t.Error("the rename stands")
	}
}

func TestFailedSyncDropsTheWriteAndTheNextSucceeds(t *testing.T) {
	fsys, path := newFS(t, Trap{Effect: IOError, Call: Sync, Skip: 1})
	must(disk.WriteFile(fsys, path, filled('a')))
	file := overwrite(fsys, path, 'b')
	if first, second := file.Sync(), file.Sync(); !errors.Is(first, syscall.EIO) || second != nil {
		t.Errorf("the syncs gave %v and %v", first, second)
	}
	if !bytes.Equal(contents(path), filled('a')) {
		t.Error("the write stands")
	}
}

func TestFullDiskAllowsWritesInPlace(t *testing.T) {
	fsys, path := newFS(t, Trap{Effect: Full})
	must(os.WriteFile(path, filled('a'), 0o600))
	if _, err := overwrite(fsys, path, 'b').WriteAt(filled('c'), 1); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("making the file longer gave %v", err)
	}
}
