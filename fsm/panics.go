package fsm

import "holdfast/core"

// OnPanic names who hears of a command's panic, in an entry or in a read. Call
// it after New and after Restore, before the machine is in use. Reads may call
// report side by side.
func (m *Machine) OnPanic(report func(core.Panic)) { m.state.OnPanic(report) }
