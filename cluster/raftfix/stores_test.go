package raftfix

import (
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"
)

var errDisk = errors.New("the disk failed")

// A hook runs before an operation, and may delay it or make it fail.
type hook struct{ f atomic.Pointer[func() error] }

func (h *hook) set(f func() error) { h.f.Store(&f) }
func (h *hook) clear()             { h.f.Store(nil) }
func (h *hook) fail()              { h.set(func() error { return errDisk }) }

// hold blocks the operation until release is called.
func (h *hook) hold() (release func()) {
	released := make(chan struct{})
	h.set(func() error { <-released; return nil })
	return sync.OnceFunc(func() { close(released) })
}

func (h *hook) run() error {
	if f := h.f.Load(); f != nil {
		return (*f)()
	}
	return nil
}

// memoryStore is a log and stable store.
type memoryStore struct {
	onStore, onDelete, onSet, onRead hook

	mu                 sync.Mutex
	entries            map[uint64]raft.Log
	values             map[string][]byte
	largestAppendBytes int
}

func (s *memoryStore) indexes() []uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.entries))
}

func (s *memoryStore) FirstIndex() (uint64, error) { return append(s.indexes(), 0)[0], nil }
func (s *memoryStore) LastIndex() (uint64, error)  { return slices.Max(append(s.indexes(), 0)), nil }

func (s *memoryStore) GetLog(index uint64, into *raft.Log) error {
	if err := s.onRead.run(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	entry, found := s.entries[index]
	if !found {
		return raft.ErrLogNotFound
	}
	*into = entry
	return nil
}

func (s *memoryStore) StoreLog(entry *raft.Log) error { return s.StoreLogs([]*raft.Log{entry}) }

func (s *memoryStore) StoreLogs(entries []*raft.Log) error {
	if err := s.onStore.run(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	bytes := 0
	for _, entry := range entries {
		s.entries[entry.Index] = *entry
		bytes += len(entry.Data)
	}
	s.largestAppendBytes = max(s.largestAppendBytes, bytes)
	return nil
}

func (s *memoryStore) DeleteRange(first, last uint64) error {
	if err := s.onDelete.run(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.entries, func(index uint64, _ raft.Log) bool { return first <= index && index <= last })
	return nil
}

func (s *memoryStore) Set(key, value []byte) error {
	if err := s.onSet.run(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values[string(key)] = value
	return nil
}

func (s *memoryStore) Get(key []byte) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value, found := s.values[string(key)]; found {
		return value, nil
	}
	return nil, errors.New("not found")
}

func (s *memoryStore) SetUint64(key []byte, value uint64) error {
	return s.Set(key, binary.BigEndian.AppendUint64(nil, value))
}

func (s *memoryStore) GetUint64(key []byte) (uint64, error) {
	value, err := s.Get(key)
	if err != nil {
		return 0, err
	}
	return binary.BigEndian.Uint64(value), nil
}

// memorySnapshots publishes a snapshot at Close, where Raft's own does so at Create.
type memorySnapshots struct {
	onCreate hook

	mu    sync.Mutex
	sinks []*memorySink // closed ones, newest first
}

type memorySink struct {
	strings.Builder
	meta  raft.SnapshotMeta
	store *memorySnapshots
}

func (s *memorySnapshots) Create(version raft.SnapshotVersion, index, term uint64, configuration raft.Configuration,
	configurationIndex uint64, _ raft.Transport,
) (raft.SnapshotSink, error) {
	return &memorySink{store: s, meta: raft.SnapshotMeta{
		Version: version, ID: string(binary.BigEndian.AppendUint64(nil, index)), Index: index, Term: term,
		Configuration: configuration, ConfigurationIndex: configurationIndex,
	}}, s.onCreate.run()
}

func (s *memorySnapshots) List() (metas []*raft.SnapshotMeta, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sink := range s.sinks {
		metas = append(metas, &sink.meta)
	}
	return metas, nil
}

func (s *memorySnapshots) Open(id string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sink := s.sinks[slices.IndexFunc(s.sinks, func(sink *memorySink) bool { return sink.ID() == id })]
	return &sink.meta, io.NopCloser(strings.NewReader(sink.String())), nil
}

func (s *memorySink) ID() string    { return s.meta.ID }
func (s *memorySink) Cancel() error { return nil }

func (s *memorySink) Close() error {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	s.meta.Size = int64(s.Len())
	s.store.sinks = append(s.store.sinks, s)
	slices.SortFunc(s.store.sinks, func(a, b *memorySink) int { return strings.Compare(b.ID(), a.ID()) })
	return nil
}

// tape is a state machine whose state is all its commands, joined.
type tape struct {
	onPersist, onApply hook

	mu   sync.Mutex
	text strings.Builder
}

func (t *tape) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

func (t *tape) Apply(entry *raft.Log) any { return t.ApplyBatch([]*raft.Log{entry})[0] }

func (t *tape) ApplyBatch(entries []*raft.Log) []any {
	_ = t.onApply.run()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, entry := range entries {
		if entry.Type == raft.LogCommand {
			t.text.Write(entry.Data)
		}
	}
	return make([]any, len(entries))
}

func (t *tape) Snapshot() (raft.FSMSnapshot, error) { return frozenTape{t, t.String()}, nil }

func (t *tape) Restore(source io.ReadCloser) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text.Reset()
	_, err := io.Copy(&t.text, source)
	return err
}

type frozenTape struct {
	tape *tape
	text string
}

func (f frozenTape) Persist(sink raft.SnapshotSink) error {
	_, err := io.WriteString(sink, f.text)
	return errors.Join(err, f.tape.onPersist.run())
}

func (frozenTape) Release() {}
