package fsm

import (
	"slices"

	"holdfast/core"
	"holdfast/core/wire"
	"holdfast/fsm/batch"
)

// revocations returns the replies that a batch's header shows to have reached no
// client. gone has the waiters that it withdrew too late.
//
// A reply comes one way only, and so at most once. If its origin had given up on it
// before it arrived, it is still in the row; otherwise the origin hands it back.
func (row *member) revocations(header batch.Header, gone []uint64) []core.Revocation {
	all := row.takeReceipts(gone)
	if header.PopReceipts && row.lastBatch > header.Answered {
		// This batch's results are about to replace these.
		for in := wire.NewReader(row.results); in.More(); {
			for _, pop := range batch.ReadResult(&in).Pops {
				all = append(all, core.Revocation{Receipt: pop.Receipt, Reply: pop.Reply})
			}
		}
	}
	for _, r := range header.Revocations {
		if r.FirstBatch > row.lastBatch {
			all = append(all, core.Revocation{Receipt: r.Receipt, Reply: r.Reply})
		}
	}
	return all
}

// takeReceipts takes them out of the outcomes of those waiters.
func (row *member) takeReceipts(waiters []uint64) (taken []core.Revocation) {
	if len(waiters) == 0 {
		return nil
	}
	slices.Sort(waiters)
	for i := range row.outcomes {
		kept := &row.outcomes[i]
		if _, found := slices.BinarySearch(waiters, kept.Waiter); found && len(kept.Receipt) > 0 {
			taken = append(taken, core.Revocation{Receipt: kept.Receipt, Reply: kept.Reply})
			kept.Receipt = nil
		}
	}
	return taken
}
