package logstore

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/cespare/xxhash/v2"
	"github.com/hashicorp/raft"

	"holdfast/cluster/disk"
	"holdfast/core/wire"
)

// Bolt is what the store needs of raft-boltdb. Each call is one atomic,
// durable transaction.
type Bolt interface {
	FirstIndex() (uint64, error)
	GetLog(index uint64, into *raft.Log) error
	StoreLogs(entries []*raft.Log) error
	DeleteRange(first, last uint64) error
	Close() error
}

// archive is the Bolt file, with the checks that Bolt lacks: each entry has a
// checksum at the front of its Extensions, and a panic is a report of damage.
type archive struct {
	path string
	db   Bolt
}

// guard runs a use of the Bolt file at path. bbolt trusts its pages: a damaged
// one makes it panic, or read outside its memory map.
func guard(path string, use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = disk.Damaged(path, "Bolt cannot read a page: %v", cause)
		}
	}()
	return use()
}

func entryChecksum(entry *raft.Log) uint64 {
	var head [64]byte
	var digest xxhash.Digest
	digest.Reset()
	_, _ = digest.Write(appendEntryHead(head[:0], entry)) // never fails
	_, _ = digest.Write(entry.Data)
	return digest.Sum64()
}

// write stores entries, which it consumes, and their checkpoint in one transaction.
func (a archive) write(entries []raft.Log, at *checkpoint) error {
	entries = append(entries, raft.Log{Index: checkpointIndex, Data: at.encode()})
	batch := make([]*raft.Log, len(entries))
	for i := range entries {
		entry := &entries[i]
		entry.Extensions = append(wire.AppendWord(nil, entryChecksum(entry)), entry.Extensions...)
		batch[i] = entry
	}
	return a.update(func() error { return a.db.StoreLogs(batch) })
}

// sweep deletes the lowest entries below floor, at most limit of them, and
// reports whether there were any.
func (a archive) sweep(floor, limit uint64) (found bool, err error) {
	err = a.update(func() error {
		first, err := a.db.FirstIndex()
		if err != nil || first >= floor {
			return err
		}
		found = true
		if err := a.db.DeleteRange(first, first+min(limit, floor-first)-1); err != nil {
			return err
		}
		if next, err := a.db.FirstIndex(); err != nil || next > first {
			return err
		}
		return disk.Damaged(a.path, "entry %d cannot be deleted", first)
	})
	return found, err
}

func (a archive) update(transaction func() error) error {
	err := guard(a.path, transaction)
	if err != nil && !errors.Is(err, disk.ErrDamaged) {
		return writeFailure(a.path, err)
	}
	return err
}

func writeFailure(path string, cause error) error {
	return fmt.Errorf("cannot write %s (%w): free some space or mend the disk, then start the node again", path, cause)
}

// read returns an entry that must be there.
func (a archive) read(index uint64) (raft.Log, error) {
	name := func() string {
		if index == checkpointIndex {
			return "the checkpoint"
		}
		return fmt.Sprint("entry ", index)
	}
	var entry raft.Log
	err := guard(a.path, func() error {
		err := a.db.GetLog(index, &entry)
		if errors.Is(err, raft.ErrLogNotFound) {
			return disk.Damaged(a.path, "%s is missing", name())
		}
		if err != nil {
			// The decoder's own text can quote the user's data.
			return disk.Damaged(a.path, "%s cannot be decoded", name())
		}
		return nil
	})
	if err != nil {
		return raft.Log{}, err
	}
	r := wire.NewReader(entry.Extensions)
	sum := r.Word()
	entry.Extensions = r.Rest()
	if r.Err() != nil || entry.Index != index || sum != entryChecksum(&entry) {
		return raft.Log{}, disk.Damaged(a.path, "%s has a wrong checksum", name())
	}
	return entry, nil
}

func (a archive) readCheckpoint() (checkpoint, error) {
	entry, err := a.read(checkpointIndex)
	if err != nil {
		return checkpoint{}, err
	}
	return decodeCheckpoint(a.path, entry.Data)
}
