package replica

import "holdfast/fsm"

// Freeze returns the present state, or nil if the replica is not available.
func (r *Replica) Freeze() *fsm.Snapshot {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.machine == nil {
		return nil
	}
	return r.machine.Snapshot()
}
