package fsm

import "holdfast/core/acl"

// OnUsers names who hears of the users: at once, and during each Apply that
// changes them. Call it after New and after Restore, before the machine is in use.
func (m *Machine) OnUsers(hear func(*acl.Table)) { m.state.OnUsers(hear) }
