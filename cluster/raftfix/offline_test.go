package raftfix

import (
	"errors"
	"io"
	"testing"

	"github.com/hashicorp/raft"
)

func TestReplayTakesOnlyALogThatContinuesTheSnapshot(t *testing.T) {
	for logTerm, want := range map[uint64]string{5: "snapshot+tail", 4: "snapshot"} {
		logs, snapshots := raft.NewInmemStore(), raft.NewInmemSnapshotStore()
		sink, err := snapshots.Create(raft.SnapshotVersionMax, 2, 5, raft.Configuration{}, 0, nil)
		if err != nil {
			t.Fatal(err)
		}
		_, err = io.WriteString(sink, "snapshot")
		err = errors.Join(err, sink.Close(), logs.StoreLogs([]*raft.Log{
			{Index: 2, Term: logTerm, Data: []byte("+covered")},
			{Index: 3, Term: logTerm, Type: raft.LogNoop, Data: []byte("+noop")},
			{Index: 4, Term: logTerm, Data: []byte("+tail")},
		}))
		if err != nil {
			t.Fatal(err)
		}

		var got []byte
		_, term, err := Replay(logs, snapshots,
			func(body io.ReadCloser) (err error) { got, err = io.ReadAll(body); return err },
			func(entry *raft.Log) error { got = append(got, entry.Data...); return nil })
		if string(got) != want || term != 5 || err != nil {
			t.Errorf("a log of term %d: got %q in term %d, %v; want %q", logTerm, got, term, err, want)
		}
	}
}
