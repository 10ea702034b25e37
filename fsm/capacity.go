package fsm

import "holdfast/core"

// Capacity returns what the voters have room for, as last logged.
func (m *Machine) Capacity() core.Capacity { return m.state.Capacity() }

// MaxMemoryBytes returns maxmemory, or 0 if there is none.
func (m *Machine) MaxMemoryBytes() int64 { return m.state.MaxMemoryBytes() }

// replyLimit returns the size of a batch's replies at which it runs no more.
// Every node keeps the last results of each member, so small nodes get less.
func (m *Machine) replyLimit() int {
	return min(max(m.Capacity().LargestBytes()/32, runReplyBytes), batchReplyBytes)
}
