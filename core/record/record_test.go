package record

import (
	"bytes"
	"iter"
	"math"
	"slices"
	"strings"
	"testing"

	"holdfast/core/wire"
)

func reader(t *testing.T, records iter.Seq[[]byte]) *Reader {
	next, stop := iter.Pull(records)
	t.Cleanup(stop)
	return NewReader(next)
}

func TestValuesSurviveEveryCut(t *testing.T) {
	for length := Bytes - 30; length < Bytes+5; length++ {
		text := strings.Repeat("x", length)
		var records [][]byte
		w := NewWriter(func(record []byte) bool {
			records = append(records, bytes.Clone(record))
			return true
		})
		w.String(text)
		w.Uint(math.MaxUint64)
		w.Int(math.MinInt64)
		w.String("")
		w.Close()
		for i, record := range records {
			if len(record) == 0 || len(record) > Bytes || i < len(records)-1 && len(record) != Bytes {
				t.Fatalf("record %d of %d has %d bytes", i, len(records), len(record))
			}
		}
		r := reader(t, slices.Values(records))
		if r.Text() != text || r.Uint() != math.MaxUint64 || r.Int() != math.MinInt64 || r.Text() != "" || r.End() != nil {
			t.Fatalf("values after %d bytes read back wrong", length)
		}
	}
}

func TestWriterStopsWhenTold(t *testing.T) {
	calls := 0
	w := NewWriter(func([]byte) bool { calls++; return false })
	w.String(strings.Repeat("x", 3*Bytes))
	w.Close()
	if calls != 1 || !w.Stopped() {
		t.Errorf("%d records were offered; stopped: %t", calls, w.Stopped())
	}
}

func TestClaimedLengthsAreNotTrusted(t *testing.T) {
	huge := slices.Values([][]byte{append(wire.AppendUint(nil, 1<<60), 1, 1)})
	r := reader(t, huge)
	if r.Text(); r.End() == nil {
		t.Error("a string longer than the stream was accepted")
	}
	r = reader(t, huge)
	if r.Each(func() { r.Uint() }); r.End() == nil {
		t.Error("more items than the stream has were accepted")
	}
	r = reader(t, huge)
	if r.Uint(); r.End() == nil {
		t.Error("unread bytes were accepted")
	}
}
