package logstore

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"holdfast/cluster/disk/simdisk"
)

// history is what Raft does to a store. It laps the journal twice.
var history = []change{
	sets("term", "1"), stores(1, 1, 1, 50), stores(2, 9, 1, 50),
	stores(10, 13, 1, 9000), // takes two records
	sets("term", "2"), sets("vote", "n2"),
	deletes(8, 13), stores(8, 9, 2, 50), // a suffix that is in Bolt
	stores(10, 12, 2, 50), deletes(11, 12), // one that is only in the journal
	stores(11, 13, 3, 9000), deletes(1, 10), // a compaction of several pieces
	stores(14, 14, 3, 30000), stores(15, 15, 3, 30000), deletes(14, 15),
	stores(50, 52, 4, 9000), deletes(11, 13), // a gap, after a snapshot install
	stores(53, 53, 4, 20000), sets("term", "5"), deletes(50, 53), // everything
	stores(51, 51, 5, 50), stores(52, 54, 5, 9000),
}

// runHistory stands in for the mover, so that the order of writes is fixed. It
// returns each state that the store may be found in later.
func runHistory(d *simdisk.Disk) (allowed []twin, err error) {
	acknowledged := newTwin()
	fatals := 0
	s, err := load(testDir, Options{Fatal: func(error) { fatals++ }}, simulated(d))
	if err != nil {
		return []twin{acknowledged}, nil
	}
	for _, c := range history {
		if perform(s, c) != nil {
			allowed = []twin{acknowledged}
			for count := range c.entries {
				allowed = append(allowed, acknowledged.with(change{kind: storeEntries, entries: c.entries[:count]}))
			}
			allowed = append(allowed, acknowledged.with(c))
			if err := s.Set([]byte("vote"), []byte("late")); !errors.Is(err, simdisk.ErrInjected) || fatals != 1 {
				return nil, fmt.Errorf("after a failed write: Fatal was called %d times, and the next write gave %w", fatals, err)
			}
			// What the failed store still shows must be durable.
			visible, err := observe(s)
			shown := slices.IndexFunc(allowed, visible.equal)
			if err != nil || shown < 0 {
				return nil, errors.Join(err, fmt.Errorf("after a failed write the store shows %v", visible))
			}
			return allowed[shown:], nil
		}
		acknowledged = acknowledged.with(c)
		if _, err := s.step(s.moveIsDue()); err != nil {
			return []twin{acknowledged}, nil
		}
	}
	_ = s.Close() // may meet the fault
	return []twin{acknowledged}, nil
}

// recoverAndGoOn checks that a store opens in an allowed state, and that this
// state and a further write survive another power loss.
func recoverAndGoOn(d *simdisk.Disk, allowed []twin) error {
	s, err := load(testDir, Options{}, simulated(d))
	if err != nil {
		return err
	}
	found, err := observe(s)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(allowed, found.equal) {
		return fmt.Errorf("found %v, want one of %v", found, allowed)
	}
	next := stores(100, 100, 9, 50)
	if err := perform(s, next); err != nil {
		return err
	}
	if s, err = load(testDir, Options{}, simulated(d.PowerLost(0))); err != nil {
		return err
	}
	return holds(s, found.with(next))
}

func TestEveryCrash(t *testing.T) {
	simdisk.EveryCrash(t, func(d *simdisk.Disk) func(*simdisk.Disk) error {
		allowed, err := runHistory(d)
		return func(after *simdisk.Disk) error {
			if err != nil {
				return err
			}
			return recoverAndGoOn(after, allowed)
		}
	})
}

func TestEveryCrashDuringRecovery(t *testing.T) {
	simdisk.EveryCrash(t, func(d *simdisk.Disk) func(*simdisk.Disk) error {
		acknowledged := newTwin()
		var allowed []twin
		for _, c := range []change{stores(1, 5, 1, 2000), deletes(3, 5), stores(3, 3, 2, 5000), sets("vote", "n1")} {
			s, err := load(testDir, Options{}, simulated(d)) // the previous one is never closed
			if err != nil {
				break
			}
			if perform(s, c) != nil {
				allowed = append(allowed, acknowledged.with(c))
				break
			}
			acknowledged = acknowledged.with(c)
		}
		return func(after *simdisk.Disk) error { return recoverAndGoOn(after, append(allowed, acknowledged)) }
	})
}

func drawChange(t *rapid.T) change {
	first := rapid.Uint64Range(1, 30).Draw(t, "first")
	switch rapid.IntRange(0, 4).Draw(t, "kind") {
	case 0:
		return sets(rapid.SampledFrom(testKeys).Draw(t, "key"), rapid.StringN(0, 2, -1).Draw(t, "value"))
	case 1:
		return deletes(first, rapid.Uint64().Draw(t, "last"))
	default:
		last := first + rapid.Uint64Range(0, 5).Draw(t, "more")
		return stores(first, last, rapid.Uint64Range(1, 3).Draw(t, "term"), rapid.SampledFrom([]int{0, 40, 7000}).Draw(t, "bytes"))
	}
}

func TestAgainstTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, want := simdisk.New(), newTwin()
		var s *Store
		start := func(on *simdisk.Disk) {
			var err error
			d = on
			s, err = load(testDir, Options{}, simulated(d))
			must(t, err)
		}
		step := func(move bool) {
			_, err := s.step(move)
			must(t, err)
		}
		write := func(t *rapid.T) {
			c := drawChange(t)
			must(t, perform(s, c))
			want = want.with(c)
			step(s.moveIsDue())
		}
		start(d)
		t.Repeat(map[string]func(*rapid.T){
			"write":       write,
			"write twice": func(t *rapid.T) { write(t); write(t) },
			"move":        func(*rapid.T) { step(true) },
			"restart":     func(t *rapid.T) { must(t, s.Close()); start(d) },
			"power loss":  func(t *rapid.T) { start(d.PowerLost(rapid.Uint64().Draw(t, "seed"))) },
			"":            func(t *rapid.T) { must(t, holds(s, want)) },
		})
	})
}

func FuzzDecodeChange(f *testing.F) {
	for _, c := range []change{stores(1, 3, 1, 10), deletes(1, 2), sets("k", "v")} {
		f.Add(c.encode(nil))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		c, err := decodeChange(payload)
		if err != nil {
			return
		}
		again, err := decodeChange(c.encode(nil))
		must(t, err)
		if before := newTwin().with(stores(1, 3, 1, 0)); !before.with(c).equal(before.with(again)) {
			t.Fatalf("%+v came back as %+v", c, again)
		}
	})
}
