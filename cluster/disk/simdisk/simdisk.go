// Package simdisk is a [disk.FS] in memory, for tests only. Its calls can be
// made to fail, and it can lose power: then what was not synced, names
// included, is dropped, torn or lands out of order.
package simdisk

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"holdfast/cluster/disk"
)

// ErrInjected is the error of a call that was made to fail.
var ErrInjected = errors.New("injected disk fault")

// Disk is a simulated file system, whose paths are clean and absolute. It is
// safe for concurrent use.
type Disk struct {
	mu      sync.Mutex
	names   map[string]*inode // as programs see them
	durable map[string]*inode
	pending []nameChange // what separates the two, in order

	changes          int // calls so far that change something
	failFrom, failTo int // the half-open range of those that fail
}

// nameChange is atomic. Either path may be empty.
type nameChange struct {
	removed, added string
	node           *inode
}

func (c nameChange) applyTo(names map[string]*inode) {
	delete(names, c.removed)
	if c.added != "" {
		names[c.added] = c.node
	}
}

var _ disk.FS = (*Disk)(nil)

// New returns a disk that has only the folder "/".
func New() *Disk {
	names := map[string]*inode{"/": {isDir: true}}
	return &Disk{names: names, durable: maps.Clone(names)}
}

// Changes returns how many calls have changed or synced something, or tried to.
func (d *Disk) Changes() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.changes
}

// Fail lets skip more such calls succeed, and makes the next count of them fail.
func (d *Disk) Fail(skip, count int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failFrom = d.changes + skip
	d.failTo = d.failFrom + count
}

// Failing reports whether a call has failed since the last Fail, or is yet to.
func (d *Disk) Failing() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.failFrom < d.failTo
}

func (d *Disk) nextFails() bool {
	d.changes++
	return d.failFrom < d.changes && d.changes <= d.failTo
}

func pathError(op, path string, cause error) error {
	return &fs.PathError{Op: op, Path: path, Err: cause}
}

func (d *Disk) changeName(op, path string, change nameChange) error {
	if d.names[filepath.Dir(path)] == nil || change.node == nil {
		return pathError(op, path, fs.ErrNotExist)
	}
	if d.nextFails() {
		return pathError(op, path, ErrInjected)
	}
	change.applyTo(d.names)
	d.pending = append(d.pending, change)
	return nil
}

// Create implements [disk.FS].
func (d *Disk) Create(path string) (disk.File, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	node := &inode{}
	if err := d.changeName("create", path, nameChange{added: path, node: node}); err != nil {
		return nil, err
	}
	return &file{disk: d, path: path, node: node}, nil
}

// Open implements [disk.FS].
func (d *Disk) Open(path string) (disk.File, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.names[path] == nil {
		return nil, pathError("open", path, fs.ErrNotExist)
	}
	return &file{disk: d, path: path, node: d.names[path]}, nil
}

// Rename implements [disk.FS].
func (d *Disk) Rename(from, to string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.changeName("rename", from, nameChange{removed: from, added: to, node: d.names[from]})
}

// Remove implements [disk.FS].
func (d *Disk) Remove(path string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.changeName("remove", path, nameChange{removed: path, node: d.names[path]})
}

// Mkdir implements [disk.FS].
func (d *Disk) Mkdir(path string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.names[path] != nil {
		return pathError("mkdir", path, fs.ErrExist)
	}
	return d.changeName("mkdir", path, nameChange{added: path, node: &inode{isDir: true}})
}

// List implements [disk.FS].
func (d *Disk) List(dir string) ([]string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.names[dir] == nil {
		return nil, pathError("list", dir, fs.ErrNotExist)
	}
	var names []string
	for path := range d.names {
		if path != dir && filepath.Dir(path) == dir {
			names = append(names, filepath.Base(path))
		}
	}
	slices.Sort(names)
	return names, nil
}

// SyncDir implements [disk.FS].
func (d *Disk) SyncDir(dir string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.nextFails() {
		return pathError("sync", dir, ErrInjected)
	}
	var others []nameChange
	for _, change := range d.pending {
		if filepath.Dir(change.added) == dir || filepath.Dir(change.removed) == dir {
			change.applyTo(d.durable)
		} else {
			others = append(others, change)
		}
	}
	d.pending = others
	return nil
}

// Lock implements [disk.FS]. A Disk has only one process.
func (*Disk) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

// FlipBit inverts one bit of a file, durably and behind everyone's back.
func (d *Disk) FlipBit(path string, bit int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	node := d.names[path]
	node.data[bit/8] ^= 1 << (bit % 8)
	node.stored[bit/8] = node.data[bit/8]
}
