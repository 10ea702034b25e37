package simdisk

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"holdfast/cluster/disk"
	"holdfast/core/wire"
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
	in := wire.NewReader(data)
	for range in.Count() {
		entry := raft.Log{Index: in.Uint(), Term: in.Uint(), Data: in.Bytes(), Extensions: in.Bytes(), AppendedAt: time.Unix(in.Int(), in.Int())}
		if kind := in.Take(1); len(kind) == 1 {
			entry.Type = raft.LogType(kind[0])
		}
		entries[entry.Index] = entry
	}
	return b, in.End()
}

func (b *Bolt) update(change func(map[uint64]raft.Log)) error {
	entries := maps.Clone(*b.entries.Load())
	change(entries)
	data := wire.AppendUint(nil, uint64(len(entries)))
	for _, index := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[index]
		data = wire.AppendUint(wire.AppendUint(data, entry.Index), entry.Term)
		data = wire.AppendBytes(wire.AppendBytes(data, entry.Data), entry.Extensions)
		data = wire.AppendInt(wire.AppendInt(data, entry.AppendedAt.Unix()), int64(entry.AppendedAt.Nanosecond()))
		data = append(data, byte(entry.Type))
	}
	if err := disk.WriteFile(b.fs, b.path, data); err != nil {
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
