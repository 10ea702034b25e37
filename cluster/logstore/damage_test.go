package logstore

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/raft"
	"go.etcd.io/bbolt"

	"holdfast/cluster/datadir"
	"holdfast/cluster/disk"
	"holdfast/cluster/disk/simdisk"
)

func wantDamage(t *testing.T, err error, text string) {
	t.Helper()
	if !errors.Is(err, disk.ErrDamaged) || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got %v, want one line on damage with %q", err, text)
	}
}

// closedStore returns a folder of real files, with several pages of entries in Bolt.
func closedStore(t *testing.T) (dir string, want twin) {
	t.Helper()
	dir, want = t.TempDir(), newTwin()
	s, err := load(dir, Options{}, small())
	must(t, err)
	for _, c := range []change{stores(1, 40, 1, 100), sets("term", "2"), stores(30, 31, 2, 5000), deletes(32, 40), sets("vote", "n1")} {
		must(t, perform(s, c))
		must(t, s.move())
		want = want.with(c)
	}
	must(t, s.Close())
	return dir, want
}

// refusesOrHolds fails unless the store reports damage or has exactly the twin's contents.
func refusesOrHolds(dir string, env environment, want twin) (refused bool, err error) {
	fatal := false
	s, err := load(dir, Options{Fatal: func(error) { fatal = true }}, env)
	if err == nil {
		defer s.Close()
		if err = holds(s, want); errors.Is(err, disk.ErrDamaged) && (!fatal || s.SetUint64([]byte("term"), 9) == nil) {
			return false, errors.New("damage did not stop the store")
		}
	}
	if errors.Is(err, disk.ErrDamaged) {
		return true, nil
	}
	return false, err
}

func TestEveryFlippedBitOfAStoredValueIsRefused(t *testing.T) {
	d, want := simdisk.New(), newTwin()
	s, err := load(testDir, Options{}, simulated(d))
	must(t, err)
	for _, c := range []change{stores(2, 3, 1, 10), sets("vote", "n1")} {
		must(t, perform(s, c))
		want = want.with(c)
	}
	must(t, s.Close())
	image, err := disk.ReadFile(d, s.archive.path)
	must(t, err)
	for bit := 8; bit < len(image)*8; bit++ { // the first byte is the model's count of entries
		flipped := d.Killed()
		flipped.FlipBit(s.archive.path, bit)
		if _, err := simdisk.OpenBolt(flipped, s.archive.path); err != nil {
			continue
		}
		if refused, err := refusesOrHolds(testDir, simulated(flipped), want); !refused {
			t.Fatalf("bit %d was not refused: %v", bit, err)
		}
	}
}

func TestFlippedBitsInARealBoltFile(t *testing.T) {
	const flips = 400
	dir, want := closedStore(t)
	path := filepath.Join(dir, datadir.BoltFile)
	sound, err := os.ReadFile(path)
	must(t, err)
	pageBytes := os.Getpagesize()
	pages := len(bytes.TrimRight(sound, "\x00"))/pageBytes + 1
	random := rand.New(rand.NewPCG(1, 1))
	refusals := 0
	for range flips {
		// A page's structure is at its front.
		at := random.IntN(pages)*pageBytes + random.IntN([]int{16, 96, pageBytes}[random.IntN(3)])
		bit := random.IntN(8)
		image := slices.Clone(sound)
		image[at] ^= 1 << bit
		must(t, os.WriteFile(path, image, 0o600))
		refused, err := refusesOrHolds(dir, small(), want)
		if err != nil {
			t.Fatalf("bit %d of byte %d: %v", bit, at, err)
		}
		if refused {
			refusals++
		}
	}
	if refusals == 0 {
		t.Fatal("no flip hit anything")
	}
	t.Logf("%d of %d refused", refusals, flips)
}

func TestWrongEntryInBolt(t *testing.T) {
	for text, tamper := range map[string]func(archive, *checkpoint) error{
		"entry 7 is missing": func(a archive, _ *checkpoint) error { return a.db.DeleteRange(7, 7) },
		"entry 7 has term 5": func(a archive, at *checkpoint) error { return a.write([]raft.Log{{Index: 7, Term: 5}}, at) },
		"entry 7 has a wrong checksum": func(a archive, _ *checkpoint) error {
			return a.db.StoreLogs(makeEntries(7, 7, 1, 100))
		},
	} {
		dir, _ := closedStore(t)
		var fatal error
		s, err := load(dir, Options{Fatal: func(err error) { fatal = err }}, small())
		must(t, err)
		must(t, tamper(s.archive, &s.state))
		wantDamage(t, s.GetLog(7, new(raft.Log)), text)
		wantDamage(t, fatal, text)
		wantDamage(t, perform(s, stores(32, 32, 2, 0)), text)
		wantDamage(t, s.Close(), text)
	}
}

func TestBoltFileCutShortWhileOpen(t *testing.T) {
	dir, _ := closedStore(t)
	s, err := load(dir, Options{}, small())
	must(t, err)
	defer s.Close()
	must(t, os.Truncate(s.archive.path, int64(2*os.Getpagesize())))
	wantDamage(t, s.GetLog(7, new(raft.Log)), "Bolt cannot read a page")
}

func TestLostAndForeignFiles(t *testing.T) {
	other, _ := closedStore(t)
	for text, harm := range map[string]func(bolt, journal string) error{
		"raft.db is missing":      func(bolt, _ string) error { return os.Remove(bolt) },
		"raft.journal is missing": func(_, journal string) error { return os.Remove(journal) },
		"it is empty":             func(bolt, _ string) error { return os.Truncate(bolt, 0) },
		"it is cut short":         func(bolt, _ string) error { return os.Truncate(bolt, int64(4*os.Getpagesize())) },
		"8192 bytes instead of":   func(_, journal string) error { return os.Truncate(journal, 8192) },
		"does not belong with":    func(_, journal string) error { return os.Rename(filepath.Join(other, datadir.JournalFile), journal) },
		"the checkpoint is missing": func(bolt, _ string) error {
			db, err := bbolt.Open(bolt, 0, nil)
			must(t, err)
			defer db.Close()
			return db.Update(func(tx *bbolt.Tx) error { return tx.Bucket([]byte("logs")).Delete(boltKey(checkpointIndex)) })
		},
	} {
		dir, _ := closedStore(t)
		must(t, harm(filepath.Join(dir, datadir.BoltFile), filepath.Join(dir, datadir.JournalFile)))
		_, err := load(dir, Options{}, small())
		wantDamage(t, err, text)
	}
}

// bbolt silently goes back one transaction if its newest meta page is bad.
func TestJournalMendsBoltThatLostItsLastTransaction(t *testing.T) {
	for metaPage := range 2 {
		dir, want := closedStore(t)
		file, err := os.OpenFile(filepath.Join(dir, datadir.BoltFile), os.O_WRONLY, 0)
		must(t, err)
		_, err = file.WriteAt(make([]byte, 128), int64(metaPage*os.Getpagesize()))
		must(t, errors.Join(err, file.Close()))
		must(t, holds(start(t, dir, Options{}, small()), want))
	}
}
