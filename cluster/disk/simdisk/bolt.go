package simdisk

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"holdfast/cluster/disk"
)

// A Bolt stands for raft-boltdb, which needs a real file to map. A transaction
// replaces its whole file atomically. It takes one writer at a time.
type Bolt struct {
	fs      disk.FS
	path    string
	entries atomic.Pointer[map[uint64]raft.Log]
}

// OpenBolt opens the file at path, which need not exist.
func OpenBolt(fsys disk.FS, path string) (*Bolt, error) {
	b, entries := &Bolt{fs: fsys, path: path}, map[uint64]raft.Log{}
	b.entries.Store(&entries)
	data, err := disk.ReadFile(fsys, path)
	if errors.Is(err, fs.ErrNotExist) {
		return b, nil
	}
	if err != nil {
		return nil, err
	}
	return b, gob.NewDecoder(bytes.NewReader(data)).Decode(&entries)
}

func (b *Bolt) update(change func(map[uint64]raft.Log)) error {
	entries := maps.Clone(*b.entries.Load())
	change(entries)
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(entries); err != nil {
		return err
	}
	if err := disk.WriteFile(b.fs, b.path, data.Bytes()); err != nil {
		return err
	}
	b.entries.Store(&entries)
	return nil
}

// FirstIndex needs an entry to be there.
func (b *Bolt) FirstIndex() (uint64, error) {
	return slices.Min(slices.Collect(maps.Keys(*b.entries.Load()))), nil
}

// GetLog is that of [raft.LogStore].
func (b *Bolt) GetLog(index uint64, into *raft.Log) error {
	var ok bool
	if *into, ok = (*b.entries.Load())[index]; !ok {
		return raft.ErrLogNotFound
	}
	return nil
}

// StoreLogs is that of [raft.LogStore].
func (b *Bolt) StoreLogs(logs []*raft.Log) error {
	return b.update(func(entries map[uint64]raft.Log) {
		for _, entry := range logs {
			entries[entry.Index] = *entry
		}
	})
}

// DeleteRange is that of [raft.LogStore].
func (b *Bolt) DeleteRange(first, last uint64) error {
	return b.update(func(entries map[uint64]raft.Log) {
		maps.DeleteFunc(entries, func(index uint64, _ raft.Log) bool { return first <= index && index <= last })
	})
}

// Close does nothing, since no file stays open.
func (*Bolt) Close() error { return nil }
