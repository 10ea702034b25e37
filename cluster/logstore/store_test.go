package logstore

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/raft"

	"holdfast/cluster/disk/simdisk"
)

func start(t *testing.T, dir string, options Options, env environment) *Store {
	t.Helper()
	s, err := load(dir, options, env)
	must(t, err)
	s.mover.Go(s.runMover)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func isDrained(s *Store) bool {
	applied, moved := s.progress()
	return applied == moved
}

// hookedBolt calls hooks, if they are set, before it passes a call on.
type hookedBolt struct {
	Bolt
	beforeWrite func() error
	beforeRead  func()
}

func (h *hookedBolt) StoreLogs(entries []*raft.Log) error {
	if h.beforeWrite != nil {
		if err := h.beforeWrite(); err != nil {
			return err
		}
	}
	return h.Bolt.StoreLogs(entries)
}

func (h *hookedBolt) GetLog(index uint64, into *raft.Log) error {
	if h.beforeRead != nil {
		h.beforeRead()
	}
	return h.Bolt.GetLog(index, into)
}

func loadHooked(t *testing.T, options Options) (*Store, *hookedBolt) {
	t.Helper()
	s, err := load(testDir, options, simulated(simdisk.New()))
	must(t, err)
	hooks := &hookedBolt{Bolt: s.archive.db}
	s.archive.db = hooks
	return s, hooks
}

func TestRealFilesWithProductionLimits(t *testing.T) {
	dir := t.TempDir()
	s, err := Open(RealStorage(), dir, Options{})
	must(t, err)
	want := newTwin()
	for _, c := range []change{stores(1, 40, 1, 512<<10) /* more than the journal */, deletes(1, 3), sets("vote", "")} {
		must(t, perform(s, c))
		want = want.with(c)
	}
	must(t, s.SetUint64([]byte("number"), 7))
	for _, refused := range []change{stores(41, 41, 1, 5<<20), stores(0, 0, 1, 0)} {
		if perform(s, refused) == nil {
			t.Fatalf("stored entry %d", refused.entries[0].Index)
		}
	}
	must(t, holds(s, want))
	must(t, s.Close())
	if !isDrained(s) || s.recent.bytes > s.env.recentBytes {
		t.Errorf("after Close: drained %v, %d bytes in memory", isDrained(s), s.recent.bytes)
	}
	if err := perform(s, stores(41, 41, 1, 0)); !errors.Is(err, ErrClosed) {
		t.Errorf("a write after Close: %v", err)
	}

	s = start(t, dir, Options{}, RealStorage().environment())
	must(t, holds(s, want))
	if number, err := s.GetUint64([]byte("number")); number != 7 || err != nil {
		t.Errorf("GetUint64 = %d, %v", number, err)
	}
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	must(t, err)
	for _, file := range files {
		if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || len(files) != 2 {
			t.Errorf("%s among %q: %v, %v", file, files, info, err)
		}
	}
}

func TestWritesCostOneSyncAndIdlenessNone(t *testing.T) {
	d := simdisk.New()
	s, err := load(testDir, Options{}, simulated(d))
	must(t, err)
	for i, test := range []struct {
		change change
		calls  int
	}{{stores(1, 64, 1, 100), 2}, {sets("term", "1"), 2}, {sets("term", "1"), 0}, {deletes(60, 64), 2}} {
		before := d.Changes()
		must(t, perform(s, test.change))
		if calls := d.Changes() - before; calls != test.calls {
			t.Errorf("change %d took %d disk calls, want %d", i, calls, test.calls)
		}
	}
	s.mover.Go(s.runMover)
	eventually(t, "the idle store drains", func() bool { return isDrained(s) })
	before := d.Changes()
	time.Sleep(20 * s.env.idleAfter)
	must(t, s.Close())
	if calls := d.Changes() - before; calls != 0 {
		t.Errorf("an idle store made %d disk calls", calls)
	}
}

func TestFullJournalHoldsBackEntriesButNotVotes(t *testing.T) {
	for _, outcome := range []error{nil, simdisk.ErrInjected} {
		t.Run(fmt.Sprint(outcome), func(t *testing.T) {
			var fatals atomic.Int32
			s, hooks := loadHooked(t, Options{Fatal: func(error) { fatals.Add(1) }})
			resume := make(chan struct{})
			hooks.beforeWrite = func() error { <-resume; return outcome }
			s.mover.Go(s.runMover)

			index := uint64(1)
			for ; s.journal.Fits(100 + electionReserveBytes); index++ {
				must(t, perform(s, stores(index, index, 1, 50)))
			}
			must(t, perform(s, sets("term", "2")))
			must(t, perform(s, sets("vote", "n1")))
			done := make(chan error, 1)
			go func() { done <- perform(s, stores(index, index, 2, 50)) }()
			select {
			case err := <-done:
				t.Fatalf("a write to a full journal returned %v", err)
			case <-time.After(20 * time.Millisecond):
			}
			close(resume)
			if err := <-done; !errors.Is(err, outcome) {
				t.Fatalf("the waiting write returned %v", err)
			}
			if err := s.Close(); !errors.Is(err, outcome) || (fatals.Load() == 1) != (outcome != nil) {
				t.Fatalf("Close = %v after %d calls of Fatal", err, fatals.Load())
			}
		})
	}
}

func TestRecentEntriesAreReadFromMemory(t *testing.T) {
	s, hooks := loadHooked(t, Options{})
	must(t, perform(s, stores(1, 20, 1, 20)))
	must(t, s.move())
	reads := 0
	hooks.beforeRead = func() { reads++ }
	for _, index := range []uint64{19, 20, 1} {
		must(t, s.GetLog(index, new(raft.Log)))
	}
	if reads != 1 {
		t.Fatalf("%d reads from Bolt, want one for the oldest entry", reads)
	}
}

func TestEntryThatChangesDuringAReadIsNotDamage(t *testing.T) {
	for name, meanwhile := range map[string]change{"compacted": deletes(1, 2), "replaced": stores(1, 1, 2, 20)} {
		s, hooks := loadHooked(t, Options{Fatal: func(err error) { t.Errorf("%s: %v", name, err) }})
		before := stores(1, 20, 1, 20)
		must(t, perform(s, before))
		must(t, s.move())
		hooks.beforeRead = sync.OnceFunc(func() {
			must(t, perform(s, meanwhile))
			_, err := s.step(true)
			must(t, err)
		})
		must(t, holds(s, newTwin().with(before).with(meanwhile)))
	}
}

// As under Raft: one goroutine appends and truncates, one compacts, and others read.
func TestConcurrentUseOfRealBolt(t *testing.T) {
	const last, batch = 1500, 10
	dir := t.TempDir()
	env := small()
	env.sweepEntries = 64
	options := Options{Fatal: func(err error) { t.Error(err) }}
	s := start(t, dir, options, env)
	var committed atomic.Uint64
	var others sync.WaitGroup
	repeat := func(work func(committed uint64) error) {
		others.Go(func() {
			for committed.Load() < last && !t.Failed() {
				if err := work(committed.Load()); err != nil {
					t.Error(err)
				}
				time.Sleep(time.Millisecond)
			}
		})
	}
	repeat(func(committed uint64) error { return s.DeleteRange(1, committed/2) })
	repeat(func(committed uint64) error {
		for index := committed/2 - min(committed/2, 20); index <= committed; index += 7 {
			var entry raft.Log
			err := s.GetLog(index, &entry)
			if first, _ := s.FirstIndex(); errors.Is(err, raft.ErrLogNotFound) && (index < first || index == 0) {
				continue
			}
			if err != nil || !sameEntry(entry, *makeEntries(index, index, 2, 300)[0]) {
				return fmt.Errorf("entry %d has term %d: %w", index, entry.Term, err)
			}
		}
		return nil
	})
	for end := uint64(batch); end <= last && !t.Failed(); end += batch {
		first := end - batch + 1
		if err := errors.Join(perform(s, stores(first, end, 1, 300)), s.DeleteRange(first, end), perform(s, stores(first, end, 2, 300))); err != nil {
			t.Error(err)
		}
		committed.Store(end)
	}
	others.Wait()
	must(t, s.DeleteRange(1, last-1))
	eventually(t, "Bolt has freed the compacted entries", func() bool {
		first, err := s.archive.db.FirstIndex()
		return err == nil && first == last
	})
	must(t, s.Close())
	must(t, start(t, dir, options, env).GetLog(last, new(raft.Log)))
}

func BenchmarkAppend(b *testing.B) {
	for _, dataBytes := range []int{128, 4000, 64 << 10} {
		b.Run(fmt.Sprint(dataBytes, "B"), func(b *testing.B) {
			s, err := Open(RealStorage(), b.TempDir(), Options{})
			must(b, err)
			defer s.Close()
			entries := []*raft.Log{{Term: 1, Data: make([]byte, dataBytes)}}
			b.ReportAllocs()
			for b.Loop() {
				entries[0].Index++
				must(b, s.StoreLogs(entries))
			}
		})
	}
}
