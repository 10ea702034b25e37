package fsm_test

import (
	"testing"

	"holdfast/core/wire"
	"holdfast/fsm/batch"
)

// following is the header of an origin that has heard the results of that batch.
func following(answered uint64) batch.Header {
	return batch.Header{PopReceipts: true, Answered: answered}
}

// keptPops gathers the pops in the results that are kept for an origin.
type keptPops []batch.Pop

func (*keptPops) Decided(batch.Outcome) {}

func (k *keptPops) Answered(_ uint64, results []byte) {
	for in := wire.NewReader(results); in.More(); {
		*k = append(*k, batch.ReadResult(&in).Pops...)
	}
}

func TestAnElementServedToAClientThatIsGoneGoesBackOnce(t *testing.T) {
	r := newRig(t)
	r.applyParts(parts(a, 1, following(0), "BLPOP q 0")...)
	r.applyParts(parts(b, 1, following(0), "RPUSH q x")...)
	r.expect("a#1: waits", "b#1: 1", "a!1: q x")
	header := following(1)
	header.Withdrawals = []batch.Withdrawal{{Waiter: batch.Waiter(1, 0), ClientGone: true}}
	r.applyParts(parts(a, 2, header, "LLEN q")...)
	r.applyParts(parts(a, 3, header, "LLEN q")...)
	r.expect("a#2: 1", "a#3: 1")
}

func TestInFormat1NoElementGoesBack(t *testing.T) {
	r := newRig(t)
	r.send(a, 1, "BLPOP q 0", "RPUSH q x y; BLPOP q 0")
	r.gone(2, 0, 0, 1)
	r.send(a, 3, "LLEN q")
	r.expect("a#1: waits | 2 q y", "a!1: q x", "a#2: ", "a#3: 0")
}

func TestARevocationAppliesOnceWhicheverOfItsBatchesDo(t *testing.T) {
	for _, applied := range [][]uint64{{2, 2, 4}, {2, 3, 4}, {3, 2, 4}, {4}} {
		r := newRig(t)
		r.applyParts(parts(a, 1, following(0), "INCR n", "RPUSH q x; BLPOP q 0; INCR n")...)
		var pops keptPops
		if err := r.machine.Replay(a, &pops); err != nil || len(pops) != 1 || pops[0].Command != 1 {
			t.Fatalf("the pops are %+v, %v", pops, err)
		}
		header := following(1)
		header.Revocations = []batch.Revocation{{FirstBatch: 2, Receipt: pops[0].Receipt, Reply: pops[0].Reply}}
		for _, number := range applied {
			r.heard = nil
			r.at.Term++
			r.applyParts(parts(a, number, header, "LRANGE q 0 -1")...)
		}
		r.expect("a#4: x")
	}
}

func TestThePopsOfABatchThatWasGivenUpGoBack(t *testing.T) {
	r := newRig(t)
	r.applyParts(parts(a, 1, following(0), "RPUSH q w x y z; BLPOP q 0")...)
	r.applyParts(parts(a, 2, following(1), "BLPOP q 0; BRPOP q 0", "BLPOP q 0")...)
	r.applyParts(parts(a, 3, following(1), "LRANGE q 0 -1")...)
	r.applyParts(parts(a, 4, following(1), "LRANGE q 0 -1")...)
	r.expect("a#1: 4 q w", "a#2: q x q z | q y", "a#3: x y z", "a#4: x y z")
}

func TestARestartedNodeMayHaveWrittenItsReplies(t *testing.T) {
	r := newRig(t)
	r.applyParts(parts(a, 1, following(0), "BLPOP q 0", "RPUSH q x y; BLPOP q 0")...)
	r.applyParts(parts(batch.Origin{Member: "a", Boot: 2}, 1, following(0), "LLEN q")...)
	r.expect("a#1: waits | 2 q y", "a!1: q x", "a#1: 0")
}
