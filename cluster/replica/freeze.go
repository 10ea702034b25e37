package replica

import (
	"context"

	"holdfast/fsm"
)

// Freeze returns the present state, or nil if the replica is not available.
func (r *Replica) Freeze() *fsm.Snapshot {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.machine == nil {
		return nil
	}
	return r.machine.Snapshot()
}

// WhenCrowded calls giveUp if a frozen state must go for want of memory, until stop is called.
func (r *Replica) WhenCrowded(giveUp func()) (stop func()) {
	ctx, stop := context.WithCancel(r.ctx)
	go r.crowding.watch(ctx, giveUp)
	return stop
}
