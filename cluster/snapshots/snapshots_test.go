package snapshots

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/hashicorp/raft"

	"holdfast/cluster/disk"
	"holdfast/cluster/disk/simdisk"
)

var members = raft.Configuration{Servers: []raft.Server{
	{Suffrage: raft.Voter, ID: "n1", Address: "one:1"},
	{Suffrage: raft.Nonvoter, ID: "n2", Address: "two:2"},
}}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bodyOf is as long as the index is high.
func bodyOf(index uint64) []byte {
	return bytes.Repeat(fmt.Append(nil, index, ","), int(index)/2)[:index]
}

func begin(s *Store, index uint64) (raft.SnapshotSink, error) {
	sink, err := s.Create(1, index, 3, members, 2, nil)
	if err == nil {
		_, _ = sink.Write(bodyOf(index)) // Close must report a failure even so
	}
	return sink, err
}

func take(s *Store, index uint64) error {
	sink, err := begin(s, index)
	if err != nil {
		return err
	}
	return sink.Close()
}

// newestIndex checks all of the listed snapshot, and returns its index, or 0.
func newestIndex(s *Store) (uint64, error) {
	list, err := s.List()
	if err != nil || len(list) == 0 {
		return 0, err
	}
	meta, reader, err := s.Open(list[0].ID)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	body, err := io.ReadAll(reader)
	want := &raft.SnapshotMeta{
		Version: 1, ID: meta.ID, Index: meta.Index, Term: 3, Configuration: members, ConfigurationIndex: 2, Size: int64(meta.Index),
	}
	if err == nil && (!reflect.DeepEqual(list, []*raft.SnapshotMeta{want}) || !reflect.DeepEqual(meta, want) || !bytes.Equal(body, bodyOf(meta.Index))) {
		err = fmt.Errorf("wrong snapshot %+v", meta)
	}
	return meta.Index, err
}

func wantState(t *testing.T, s *Store, index uint64, files int) {
	t.Helper()
	got, err := newestIndex(s)
	must(t, err)
	if names, _ := s.fs.List(s.dir); got != index || len(names) != files {
		t.Fatalf("the newest is %d among %q, want %d among %d files", got, names, index, files)
	}
}

func simulated(t testing.TB) (*simdisk.Disk, *Store) {
	t.Helper()
	d := simdisk.New()
	s, err := Open(d, "/data", nil)
	must(t, err)
	return d, s
}

func TestReaderOutlivesItsSnapshot(t *testing.T) {
	dir := t.TempDir()
	s, err := Open(disk.OS{}, dir, nil)
	must(t, err)
	wantState(t, s, 0, 0)
	must(t, take(s, 1<<20))
	_, reader, err := s.Open(snapshotID(1<<20, 3))
	must(t, err)
	defer reader.Close()
	must(t, take(s, 2<<20))
	must(t, take(s, 2<<20)) // the same again
	wantState(t, s, 2<<20, 1)
	if body, err := io.ReadAll(reader); err != nil || !bytes.Equal(body, bodyOf(1<<20)) {
		t.Fatalf("read %d bytes of the old snapshot: %v", len(body), err)
	}
	s, err = Open(disk.OS{}, dir, nil)
	must(t, err)
	wantState(t, s, 2<<20, 1)
	if info, err := os.Stat(s.path(s.newest.ID)); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("%v, %v", info, err)
	}
}

func TestSnapshotsThatEndOutOfOrder(t *testing.T) {
	_, s := simulated(t)
	older, err := begin(s, 90)
	must(t, err)
	must(t, take(s, 100))
	must(t, older.Close())
	wantState(t, s, 100, 2)
	_, reader, err := s.Open(older.ID())
	must(t, err)
	must(t, reader.Close())
	must(t, take(s, 110))
	wantState(t, s, 110, 1)
}

func TestFirstCloseOrCancelDecides(t *testing.T) {
	_, s := simulated(t)
	kept, err := begin(s, 10)
	must(t, err)
	must(t, errors.Join(kept.Close(), kept.Close(), kept.Cancel()))
	dropped, err := begin(s, 20)
	must(t, err)
	must(t, errors.Join(dropped.Cancel(), dropped.Cancel()))
	if _, err := dropped.Write([]byte("x")); err == nil || dropped.Close() == nil {
		t.Fatal("a cancelled snapshot went on")
	}
	wantState(t, s, 10, 1)
}

func TestLargeBodyIsSyncedOnTheWay(t *testing.T) {
	const index = 2*syncEveryBytes + 1000
	d, s := simulated(t)
	k, err := begin(s, index)
	must(t, err)
	must(t, d.SyncDir(s.dir))
	synced, err := disk.ReadFile(d.PowerLost(0), k.(*sink).tempPath)
	must(t, err)
	if len(synced) < 2*syncEveryBytes {
		t.Fatalf("only %d bytes are synced", len(synced))
	}
	must(t, k.Close())
	wantState(t, s, index, 1)

	d.Fail(2, 1) // the first sync on the way
	if err := take(s, index+2); !errors.Is(err, simdisk.ErrInjected) {
		t.Fatalf("after a failed sync: %v", err)
	}
	wantState(t, s, index, 1)
}

func TestEveryCrashKeepsTheNewestSnapshot(t *testing.T) {
	simdisk.EveryCrash(t, func(d *simdisk.Disk) func(*simdisk.Disk) error {
		var acknowledged uint64
		if s, err := Open(d, "/data", nil); err == nil {
			for _, index := range []uint64{100, 9000, 5000, 9000, bufferBytes + 100} {
				if take(s, index) == nil {
					acknowledged = max(acknowledged, index)
				}
			}
		}
		return func(after *simdisk.Disk) error {
			for range 2 { // what a start finds must outlast another power loss
				s, err := Open(after, "/data", nil)
				if err != nil {
					return err
				}
				index, err := newestIndex(s)
				if err != nil {
					return err
				}
				if names, _ := after.List(s.dir); index < acknowledged || len(names) != int(min(index, 1)) {
					return fmt.Errorf("found %d among %q, want at least %d", index, names, acknowledged)
				}
				if index == 0 {
					break
				}
				after = after.PowerLost(0)
				if _, err := after.Open(s.path(s.newest.ID)); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

func TestEveryFlippedBitIsRefusedWithoutFallingBack(t *testing.T) {
	d, s := simulated(t)
	must(t, take(s, 40))
	must(t, take(s, 20)) // stays beside the newer
	path := s.path(s.newest.ID)
	image, err := disk.ReadFile(d, path)
	must(t, err)
	for bit := range len(image) * 8 {
		d.FlipBit(path, bit)
		_, _, whileRunning := s.Open(s.newest.ID)
		_, atStart := Open(d, "/data", nil)
		for _, err := range []error{whileRunning, atStart} {
			if !errors.Is(err, disk.ErrDamaged) || !strings.Contains(err.Error(), path) {
				t.Fatalf("bit %d: %v", bit, err)
			}
		}
		d.FlipBit(path, bit)
	}
	wantState(t, s, 40, 2)

	_, reader, err := s.Open(s.newest.ID)
	must(t, err)
	d.FlipBit(path, len(image)*8-1)
	if _, err := io.ReadFull(reader, make([]byte, 40)); !errors.Is(err, disk.ErrDamaged) {
		t.Fatalf("a flip after Open: %v", err)
	}
}

// FuzzReadFile tries its input as a whole file, and as a header whose checksum is right.
func FuzzReadFile(f *testing.F) {
	d, s := simulated(f)
	must(f, take(s, 40))
	image, err := disk.ReadFile(d, s.path(s.newest.ID))
	must(f, err)
	payload, _, err := fileFormat.Unseal("", image)
	must(f, err)
	f.Add(image)
	f.Add(payload)
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, image := range [][]byte{input, append(fileFormat.Seal(input), bodyOf(40)...)} {
			d := simdisk.New()
			must(t, disk.WriteFile(d, "/f", image))
			file, err := d.Open("/f")
			must(t, err)
			meta, reader, err := readFile("/f", file)
			if err != nil {
				continue
			}
			if body, err := io.ReadAll(reader); err != nil || meta.Size != 40 || !bytes.Equal(body, bodyOf(40)) {
				t.Fatalf("accepted %+v with body %q: %v", meta, body, err)
			}
		}
	})
}
