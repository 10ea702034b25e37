package logstore

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/raft"

	"holdfast/cluster/disk/simdisk"
)

const (
	testDir          = "/data"
	testJournalBytes = 128 << 10
	maxTestIndex     = 200
)

var testKeys = []string{"term", "vote"}

func must(t interface {
	Helper()
	Fatal(...any)
}, err error,
) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// small has real files, and limits that a few entries reach.
func small() environment {
	env := RealStorage().environment()
	env.journalBytes, env.moveAtBytes = testJournalBytes, testJournalBytes/4
	env.recentBytes, env.sweepEntries, env.idleAfter = 1000, 3, time.Millisecond
	return env
}

func simulated(d *simdisk.Disk) environment {
	env := small()
	env.fs = d
	env.openBolt = func(path string) (Bolt, error) { return simdisk.OpenBolt(d, path) }
	return env
}

// makeEntries returns entries whose every field depends on index and term.
func makeEntries(first, last, term uint64, dataBytes int) []*raft.Log {
	var entries []*raft.Log
	for index := first; index <= last; index++ {
		mark := fmt.Appendf(nil, "<%d/%d>", index, term)
		entry := &raft.Log{Index: index, Term: term, Type: raft.LogType(index % 6), Data: bytes.Repeat(mark, dataBytes/len(mark))}
		if index%3 == 0 {
			entry.Extensions, entry.AppendedAt = mark, time.Unix(int64(index), int64(term))
		}
		entries = append(entries, entry)
	}
	return entries
}

func sameEntry(a, b raft.Log) bool {
	return a.Index == b.Index && a.Term == b.Term && a.Type == b.Type && a.AppendedAt.Equal(b.AppendedAt) &&
		bytes.Equal(a.Data, b.Data) && bytes.Equal(a.Extensions, b.Extensions)
}

// twin is the naive store.
type twin struct {
	entries map[uint64]raft.Log
	values  map[string]string
}

func newTwin() twin { return twin{entries: map[uint64]raft.Log{}, values: map[string]string{}} }

// with returns the twin after a change.
func (w twin) with(c change) twin {
	w = twin{entries: maps.Clone(w.entries), values: maps.Clone(w.values)}
	switch c.kind {
	case storeEntries:
		for _, entry := range c.entries {
			w.entries[entry.Index] = *entry
		}
	case deleteRange:
		maps.DeleteFunc(w.entries, func(index uint64, _ raft.Log) bool { return c.first <= index && index <= c.last })
	case setValue:
		w.values[c.key] = c.value
	}
	return w
}

func (w twin) equal(other twin) bool {
	return maps.EqualFunc(w.entries, other.entries, sameEntry) && maps.Equal(w.values, other.values)
}

func (w twin) String() string {
	var entries []string
	for _, index := range slices.Sorted(maps.Keys(w.entries)) {
		entries = append(entries, fmt.Sprintf("%d/%d", index, w.entries[index].Term))
	}
	return fmt.Sprint(entries, w.values)
}

func stores(first, last, term uint64, dataBytes int) change {
	return change{kind: storeEntries, entries: makeEntries(first, last, term, dataBytes)}
}

func deletes(first, last uint64) change { return change{kind: deleteRange, first: first, last: last} }

func sets(key, value string) change { return change{kind: setValue, key: key, value: value} }

// perform makes a change through the store's public methods.
func perform(s *Store, c change) error {
	switch c.kind {
	case storeEntries:
		return s.StoreLogs(c.entries)
	case deleteRange:
		return s.DeleteRange(c.first, c.last)
	default:
		return s.Set([]byte(c.key), []byte(c.value))
	}
}

// observe reads all of a store through its public methods.
func observe(s *Store) (twin, error) {
	seen := newTwin()
	var lowest, highest uint64
	for index := range uint64(maxTestIndex + 1) {
		var entry raft.Log
		if err := s.GetLog(index, &entry); errors.Is(err, raft.ErrLogNotFound) {
			continue
		} else if err != nil {
			return seen, err
		}
		if seen.entries[index], highest = entry, index; lowest == 0 {
			lowest = index
		}
	}
	first, _ := s.FirstIndex()
	last, _ := s.LastIndex()
	if first != lowest || last != highest {
		return seen, fmt.Errorf("bounds %d to %d, but the store holds %v", first, last, seen)
	}
	for _, key := range testKeys {
		if value, err := s.Get([]byte(key)); err == nil {
			seen.values[key] = string(value)
		} else if err.Error() != "not found" {
			return seen, err
		}
	}
	return seen, nil
}

// holds reports how a store differs from its twin.
func holds(s *Store, want twin) error {
	got, err := observe(s)
	if err == nil && !got.equal(want) {
		return fmt.Errorf("the store holds %v, want %v", got, want)
	}
	return err
}

func boltKey(index uint64) []byte { return binary.BigEndian.AppendUint64(nil, index) }
