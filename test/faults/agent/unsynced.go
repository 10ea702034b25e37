package agent

import (
	"errors"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"holdfast/cluster/disk"
)

const sectorBytes = 512

// unsynced knows how to undo the writes and renames that a power loss could.
// Bolt writes its own file, and is trusted to sync it.
type unsynced struct {
	mu      sync.Mutex
	writes  map[string][]write // by path, oldest first
	renames []rename
}

type write struct {
	offset, bytes int64
	oldSize       int64  // of the file
	old           []byte // shorter than bytes, if the file grew
}

type rename struct {
	from, to string
	replaced []byte // nil if there was no such file
}

func newUnsynced() *unsynced { return &unsynced{writes: map[string][]write{}} }

func (u *unsynced) write(file disk.File, path string, size int64, data []byte, offset int64) (int, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	w := write{offset: offset, bytes: int64(len(data)), oldSize: size}
	w.old = disk.Blocks(int(max(0, min(w.bytes, size-offset)))) // the file may bypass the cache
	if _, err := file.ReadAt(w.old, offset); err != nil {
		return 0, err
	}
	u.writes[path] = append(u.writes[path], w)
	return file.WriteAt(data, offset)
}

func (u *unsynced) rename(from, to string) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	replaced, err := os.ReadFile(to)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	u.renames = append(u.renames, rename{from, to, replaced})
	u.writes[to] = u.writes[from]
	delete(u.writes, from)
	return nil
}

func (u *unsynced) forget(path string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.writes, path)
}

func (u *unsynced) forgetRenames(dir string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.renames = slices.DeleteFunc(u.renames, func(r rename) bool { return filepath.Dir(r.to) == filepath.Clean(dir) })
}

// drop undoes the writes to one file.
func (u *unsynced) drop(path string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.undoWrites(path, func() bool { return false })
}

// lose undoes all of it for an even seed, and for an odd one about half, sector
// by sector. The caller holds u.mu.
func (u *unsynced) lose(seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	lands := func() bool { return seed%2 == 1 && random.IntN(2) == 0 }
	for _, path := range slices.Sorted(maps.Keys(u.writes)) {
		u.undoWrites(path, lands)
	}
	for _, r := range slices.Backward(u.renames) {
		if lands() {
			continue
		}
		must(os.Rename(r.to, r.from))
		if r.replaced != nil {
			must(os.WriteFile(r.to, r.replaced, 0o600))
		}
	}
}

func (u *unsynced) undoWrites(path string, lands func() bool) {
	writes := u.writes[path]
	if delete(u.writes, path); len(writes) == 0 {
		return
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(err)
	defer file.Close()
	for _, w := range slices.Backward(writes) {
		old := append(w.old, make([]byte, w.bytes-int64(len(w.old)))...) //nolint:gocritic // w is not used again
		for at := int64(0); at < w.bytes; at += sectorBytes {
			if lands() {
				continue
			}
			sector := old[at:min(at+sectorBytes, w.bytes)]
			if lands() { // torn: neither old nor new
				for i := range sector {
					sector[i] ^= byte(i) | 1
				}
			}
			_, err := file.WriteAt(sector, w.offset+at)
			must(err)
		}
	}
	if !lands() {
		must(file.Truncate(writes[0].oldSize))
	}
}
