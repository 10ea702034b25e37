package fsm_test

import (
	"bytes"
	"strings"
	"testing"

	"holdfast/fsm"
	"holdfast/fsm/batch"
)

func populated(tb testing.TB) *rig {
	tb.Helper()
	r := newRig(tb)
	r.send(a, 1, "SET k v EX 9; HSET h f v; SADD s m; ZADD z 1 m; RPUSH l x", "BLPOP q 0", "BLPOP r 1")
	r.send(b, 1, "LPUSH q x")
	r.applyParts(fsm.Part{Origin: b, Number: 2, Bytes: []byte("unfinished")})
	return r
}

func TestAnEntryThatCannotBeReadIsAnError(t *testing.T) {
	entry := (&fsm.Entry{Op: fsm.OpPart, Part: parts(a, 1, batch.Header{}, "SET k v")[0]}).Encode()
	for want, data := range map[string][]byte{
		"version 9":    append([]byte{9}, entry[1:]...),
		"operation 99": append([]byte{1, 99}, entry[2:]...),
		"malformed":    entry[:len(entry)-1],
	} {
		err := newRig(t).machine.Apply(fsm.Position{Index: 2, Term: 1}, data)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
}

func TestEveryFlippedBitAndCutOfASnapshotIsRefused(t *testing.T) {
	r := populated(t)
	whole := r.snapshot()
	for i := range whole {
		if _, err := fsm.Restore(bytes.NewReader(whole[:i]), r); err == nil {
			t.Errorf("restored the first %d of %d bytes", i, len(whole))
		}
		damaged := bytes.Clone(whole)
		damaged[i] ^= 1 << (i % 8)
		if _, err := fsm.Restore(bytes.NewReader(damaged), r); err == nil {
			t.Errorf("restored with byte %d changed", i)
		}
	}
}

func TestASnapshotIgnoresLaterEntries(t *testing.T) {
	r := populated(t)
	snapshot := r.machine.Snapshot()
	before := snapshot.Digest()
	r.applyParts(parts(a, 2, batch.Header{SeenOutcomes: 1}, "HSET h f w; LPUSH r x")...)
	if snapshot.Digest() != before {
		t.Error("the snapshot changed")
	}
	if r.machine.Snapshot().Digest() == before {
		t.Error("the digest did not change with the state")
	}
}

// Whatever a machine accepts, it can snapshot and restore.
func FuzzApply(f *testing.F) {
	for _, entry := range []fsm.Entry{
		{Op: fsm.OpTick, ElapsedUs: 2e15},
		{Op: fsm.OpEvict, Member: "a"},
		{Op: fsm.OpWallOffset, WallOffsetUs: -5},
		{Op: fsm.OpPart, Part: parts(a, 2, batch.Header{Withdrawals: []batch.Withdrawal{{Waiter: 1}}}, "SPOP s; LPUSH r x", "BLPOP q 1")[0]},
	} {
		f.Add(entry.Encode())
	}
	start := populated(f).snapshot()
	f.Fuzz(func(t *testing.T, data []byte) {
		r := &rig{TB: t}
		r.machine, _ = fsm.Restore(bytes.NewReader(start), r)
		if r.machine.Apply(fsm.Position{Index: 99, Term: 1}, data) != nil {
			return
		}
		twin, err := fsm.Restore(bytes.NewReader(r.snapshot()), r)
		if err != nil {
			t.Fatal(err)
		}
		if twin.Snapshot().Digest() != r.machine.Snapshot().Digest() {
			t.Fatal("the restored machine differs")
		}
	})
}

func FuzzRestore(f *testing.F) {
	f.Add(populated(f).snapshot())
	f.Add(newRig(f).snapshot())
	f.Fuzz(func(t *testing.T, data []byte) {
		r := &rig{TB: t}
		var err error
		if r.machine, err = fsm.Restore(bytes.NewReader(data), r); err != nil {
			return
		}
		if _, err := fsm.Restore(bytes.NewReader(r.snapshot()), r); err != nil {
			t.Fatalf("a restored machine's snapshot is refused: %v", err)
		}
	})
}
