package simdisk

import (
	"bytes"
	"io/fs"
	"slices"
)

const (
	blockBytes  = 4096 // what a write puts at risk, whole
	sectorBytes = 512  // what lands or not, on its own
)

type inode struct {
	isDir  bool
	data   []byte // as programs see it
	stored []byte // as the last sync left it
	dirty  []int  // blocks that the next sync stores
	stale  []int  // blocks that a failed sync gave up on, as Linux does
}

func (n *inode) clone() *inode {
	return &inode{
		isDir: n.isDir, data: slices.Clone(n.data), stored: slices.Clone(n.stored),
		dirty: slices.Clone(n.dirty), stale: slices.Clone(n.stale),
	}
}

// part returns what b has of a unit of the given size.
func part(b []byte, unit, unitBytes int) []byte {
	return b[min(len(b), unit*unitBytes):min(len(b), (unit+1)*unitBytes)]
}

func extend(b []byte, size int) []byte { return append(b, make([]byte, max(0, size-len(b)))...) }

type file struct {
	disk   *Disk
	path   string
	node   *inode
	closed bool
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if f.closed {
		return 0, pathError("read", f.path, fs.ErrClosed)
	}
	return bytes.NewReader(f.node.data).ReadAt(p, offset)
}

// WriteAt writes the first half of p when it fails.
func (f *file) WriteAt(p []byte, offset int64) (n int, err error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if f.closed {
		return 0, pathError("write", f.path, fs.ErrClosed)
	}
	if f.disk.nextFails() {
		p, err = p[:len(p)/2], pathError("write", f.path, ErrInjected)
	}
	end := int(offset) + len(p)
	f.node.data = extend(f.node.data, end)
	for block := int(offset) / blockBytes; block*blockBytes < end; block++ {
		f.node.dirty = append(f.node.dirty, block)
	}
	return copy(f.node.data[offset:], p), err
}

func (f *file) Sync() error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	node := f.node
	if f.disk.nextFails() {
		node.stale, node.dirty = append(node.stale, node.dirty...), nil
		return pathError("sync", f.path, ErrInjected)
	}
	node.stored = extend(node.stored, len(node.data))
	for _, block := range node.dirty {
		copy(part(node.stored, block, blockBytes), part(node.data, block, blockBytes))
	}
	node.stale = slices.DeleteFunc(node.stale, func(block int) bool { return slices.Contains(node.dirty, block) })
	node.dirty = nil
	return nil
}

func (f *file) Size() (int64, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	return int64(len(f.node.data)), nil
}

func (f *file) Close() error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if f.closed {
		return pathError("close", f.path, fs.ErrClosed)
	}
	f.closed = true
	return nil
}

func (*file) BypassCache() {}
