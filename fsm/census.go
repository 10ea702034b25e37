package fsm

import "holdfast/core"

// TakeCounts is core.State's. Like Apply, it needs the machine to itself.
func (m *Machine) TakeCounts() core.Counts { return m.state.TakeCounts() }

// LockCensus is core.State's.
func (m *Machine) LockCensus(elapsedUs int64, limits core.CensusLimits) core.LockCensus {
	return m.state.LockCensus(elapsedUs, limits)
}
