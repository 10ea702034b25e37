package batch

import (
	"reflect"
	"testing"

	"holdfast/core/wire"
)

func FuzzHeader(f *testing.F) {
	f.Add(AppendHeader(nil, Header{SeenOutcomes: 1, Withdrawals: []Withdrawal{{1, false}, {2, true}}}))
	f.Add(AppendHeader(nil, Header{PopReceipts: true, Answered: 7, Revocations: []Revocation{{8, []byte("receipt"), []byte("reply")}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		in := wire.NewReader(data)
		header := ReadHeader(&in)
		if in.Err() != nil {
			return
		}
		in = wire.NewReader(AppendHeader(nil, header))
		if again := ReadHeader(&in); in.End() != nil || !reflect.DeepEqual(again, header) {
			t.Fatalf("%+v comes back as %+v", header, again)
		}
	})
}

func TestFormat1StopsAtAHeaderThatAsksForReceipts(t *testing.T) {
	in := wire.NewReader(AppendHeader(nil, Header{PopReceipts: true}))
	in.Uint()
	for range in.Count() {
		in.Uint()
		in.Bool()
	}
	if in.Err() == nil {
		t.Error("release 0.1.0 would take it for a withdrawal")
	}
}

func FuzzResult(f *testing.F) {
	f.Add(FinishResult(append(make([]byte, ResultPrefixBytes), "onetwo"...), 0, 2, true, AppendPop(nil, 1, 3, 6, []byte("receipt"))))
	f.Fuzz(func(t *testing.T, data []byte) {
		in := wire.NewReader(data)
		result := ReadResult(&in)
		for _, pop := range result.Pops {
			if pop.Command < 0 || pop.Command >= result.Ran {
				t.Fatalf("command %d of %d has popped", pop.Command, result.Ran)
			}
		}
	})
}
