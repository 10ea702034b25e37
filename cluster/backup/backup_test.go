package backup

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"holdfast/cluster/disk"
)

var header = Header{Cluster: "cluster", Time: time.UnixMicro(1_800_000_000_000_001)}

func backupOf(tb testing.TB, writes ...string) []byte {
	tb.Helper()
	var file bytes.Buffer
	err := Write(&file, header, func(w io.Writer) (err error) {
		for _, text := range writes {
			_, err = w.Write([]byte(text))
		}
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

func read(file []byte) (state []byte, err error) {
	r, err := NewReader(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

func TestTheStateComesBack(t *testing.T) {
	writes := []string{"a", "", strings.Repeat("0123456", maxFrameBytes/3), "z"}
	r, err := NewReader(iotest.HalfReader(bytes.NewReader(backupOf(t, writes...))))
	if err != nil {
		t.Fatal(err)
	}
	if r.Header != header {
		t.Errorf("got %v", r.Header)
	}
	if err := errors.Join(iotest.TestReader(r, []byte(strings.Join(writes, ""))), r.Finish()); err != nil {
		t.Errorf("%.200s", err)
	}
}

func TestEveryCutAndFlippedBitIsNamed(t *testing.T) {
	whole, sound := backupOf(t, "first", "second"), []byte("firstsecond")
	for i := range whole {
		if _, err := read(whole[:i]); !errors.Is(err, ErrCutShort) {
			t.Errorf("cut at %d: %v", i, err)
		}
		want := ErrDamaged
		if i < len(format.Magic) {
			want = ErrNotBackup
		}
		damaged := bytes.Clone(whole)
		damaged[i] ^= 1 << (i % 8)
		if state, err := read(damaged); !errors.Is(err, want) || !bytes.HasPrefix(sound, state) {
			t.Errorf("byte %d changed: %q, %v", i, state, err)
		}
	}
}

func TestFramesCannotBeDroppedMovedOrAdded(t *testing.T) {
	const size = prefixBytes + 1 + sumBytes
	whole := backupOf(t, "a", "b")
	at := len(whole) - (prefixBytes + sumBytes) - 2*size
	head, a, b, end := whole[:at], whole[at:at+size], whole[at+size:at+2*size], whole[at+2*size:]
	for name, file := range map[string][]byte{
		"dropped": slices.Concat(head, a, end), "moved": slices.Concat(head, b, a, end), "added": slices.Concat(whole, []byte("\n")),
	} {
		if _, err := read(file); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestANewerFormatIsNamed(t *testing.T) {
	_, err := read(disk.Format{Magic: format.Magic, Version: 2}.Seal([]byte("whatever it has")))
	if err == nil || !strings.Contains(err.Error(), "format version 2") {
		t.Error(err)
	}
}

func FuzzReader(f *testing.F) {
	f.Add(backupOf(f, "first", "second"))
	f.Fuzz(func(t *testing.T, file []byte) {
		if state, err := read(file); err == nil && string(state) != "firstsecond" {
			t.Fatalf("accepted %q", state)
		}
	})
}
