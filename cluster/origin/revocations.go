package origin

import (
	"context"
	"slices"

	"holdfast/cluster/api"
	"holdfast/core/piecewise"
	"holdfast/fsm/batch"
)

// revoke has the next batch undo a reply that no client will get.
func (o *Origin) revoke(receipt, reply []byte) {
	o.revocations = append(o.revocations, batch.Revocation{FirstBatch: o.number + 1, Receipt: receipt, Reply: reply})
	o.oweBatch()
}

// revocable offers a run's pops to its caller. Their replies are copied, so that a
// client that is slow to read does not keep the results of a whole batch in memory.
func (o *Origin) revocable(pops []batch.Pop) (offered []api.Pop) {
	offered = slices.Grow(offered, len(pops))
	for _, pop := range pops {
		kept := piecewise.Make(len(pop.Receipt) + len(pop.Reply))
		kept = piecewise.Append(append(kept, pop.Receipt...), pop.Reply)
		receipt, reply := kept[:len(pop.Receipt)], kept[len(pop.Receipt):]
		offered = append(offered, api.Pop{Command: pop.Command, PutBack: func() {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.revoke(receipt, reply)
		}})
	}
	return offered
}

// Flush waits until the cluster knows of all clients that have gone, and has what
// they left behind. It gives up when ctx ends, and at once after GiveUp.
func (o *Origin) Flush(ctx context.Context) {
	for !o.flushed() {
		select {
		case <-o.wakeFlush:
		case <-ctx.Done():
			return
		}
	}
}

func (o *Origin) flushed() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	// A waiter that is on its way back into the line leaves only once it has arrived.
	leaving := o.flight != nil && slices.ContainsFunc(o.flight.calls, (*call).leaving)
	return o.refusal != nil || len(o.withdrawals) == 0 && len(o.revocations) == 0 && !leaving
}
