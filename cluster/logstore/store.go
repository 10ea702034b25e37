package logstore

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"

	"holdfast/cluster/disk"
	"holdfast/cluster/histogram"
	"holdfast/cluster/logstore/journal"
	"holdfast/cluster/sleeplock"
)

// ErrClosed is returned by a store that has been closed.
var ErrClosed = errors.New("the log store is closed")

// Store is a [raft.LogStore] and a [raft.StableStore]. It is safe for concurrent use.
type Store struct {
	// Syncs measures the appends to the journal.
	Syncs histogram.Histogram

	env         environment
	options     Options
	journalPath string
	journal     *journal.Journal
	archive     archive

	// writing is held for the whole of a write, and is taken before mu.
	writing sleeplock.Mutex
	payload []byte // reused

	// mu is never held across a disk operation.
	mu          sync.Mutex
	state       checkpoint       // as of applied; its serial is set when it is moved
	recent      recent           // has every live entry that came after movedSerial
	applied     journal.Position // the last durable record
	movedSerial uint64           // the last record that Bolt has
	roomMade    sync.Cond        // the journal has more room, or the store has failed
	failure     error
	closed      bool

	mover      sync.WaitGroup
	wake, stop chan struct{}
	sweepFloor uint64 // Bolt's checkpoint lists no entry below it; the mover's own

	closeOnce sync.Once
	closeErr  error
}

var (
	_ raft.LogStore    = (*Store)(nil)
	_ raft.StableStore = (*Store)(nil)
)

// FirstIndex returns the lowest index in the log, or 0 if it is empty.
func (s *Store) FirstIndex() (uint64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.spans.first(), nil
}

// LastIndex returns the highest index in the log, or 0 if it is empty.
func (s *Store) LastIndex() (uint64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.spans.last(), nil
}

// GetLog reads the entry at index, or returns [raft.ErrLogNotFound].
func (s *Store) GetLog(index uint64, into *raft.Log) error {
	var fault error
	var faultSerial uint64
	for {
		s.mu.Lock()
		term, exists := s.state.spans.term(index)
		inMemory := exists && s.recent.get(index, into)
		movedSerial, closed := s.movedSerial, s.closed
		s.mu.Unlock()
		switch {
		case !exists:
			return raft.ErrLogNotFound
		case inMemory:
			return nil
		case closed:
			return ErrClosed
		case fault != nil && faultSerial == movedSerial:
			return s.fail(fault)
		}
		entry, err := s.archive.read(index)
		if err == nil && entry.Term == term {
			*into = entry
			return nil
		}
		if err == nil {
			err = disk.Damaged(s.archive.path, "entry %d has term %d instead of %d", index, entry.Term, term)
		}
		// The entry may have been deleted or replaced meanwhile. It is damage only
		// if the entry should still be in Bolt, and nothing has moved there since.
		fault, faultSerial = err, movedSerial
	}
}

// StoreLog durably stores one entry.
func (s *Store) StoreLog(entry *raft.Log) error { return s.StoreLogs([]*raft.Log{entry}) }

// StoreLogs durably stores entries, with one sync for every 4 MiB. One entry
// may have up to about that size. It waits while the journal is full.
func (s *Store) StoreLogs(entries []*raft.Log) error {
	limit := s.journal.MaxPayloadBytes()
	for _, entry := range entries {
		if entry.Index == 0 || entry.Index == checkpointIndex {
			return fmt.Errorf("cannot store a log entry at index %d", entry.Index)
		}
		if size := maxEntryBytes(entry); size > limit {
			return fmt.Errorf("log entry %d takes %d bytes, over the limit of %d", entry.Index, size, limit)
		}
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	for len(entries) > 0 {
		count, size := 0, 0
		for ; count < len(entries) && size+maxEntryBytes(entries[count]) <= limit; count++ {
			size += maxEntryBytes(entries[count])
		}
		if err := s.commit(&change{kind: storeEntries, entries: entries[:count]}); err != nil {
			return err
		}
		entries = entries[count:]
	}
	return nil
}

// DeleteRange durably deletes the entries from first to last inclusive. It
// costs one sync, however many they are.
func (s *Store) DeleteRange(first, last uint64) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if first > last {
		return s.writable()
	}
	return s.commit(&change{kind: deleteRange, first: first, last: last})
}

// Set durably stores a stable value, unless the key has that value already.
func (s *Store) Set(key, value []byte) error {
	if size, limit := 1+2*binary.MaxVarintLen64+len(key)+len(value), s.journal.MaxPayloadBytes(); size > limit {
		return fmt.Errorf("stable value %.40q takes %d bytes, over the limit of %d", key, size, limit)
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	if old, err := s.Get(key); err == nil && string(old) == string(value) {
		return s.writable()
	}
	return s.commit(&change{kind: setValue, key: string(key), value: string(value)})
}

// Get returns a stable value. Raft knows a missing one by the error's text, "not found".
func (s *Store) Get(key []byte) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	value, ok := s.state.values[string(key)]
	if !ok {
		return nil, raftboltdb.ErrKeyNotFound
	}
	return []byte(value), nil
}

// SetUint64 is Set for a number.
func (s *Store) SetUint64(key []byte, value uint64) error {
	return s.Set(key, binary.BigEndian.AppendUint64(nil, value))
}

// GetUint64 is Get for a number.
func (s *Store) GetUint64(key []byte) (uint64, error) {
	value, err := s.Get(key)
	if err != nil {
		return 0, err
	}
	if len(value) != 8 {
		return 0, fmt.Errorf("stable value %.40q is not a number", key)
	}
	return binary.BigEndian.Uint64(value), nil
}
