package fsm

import "holdfast/core/script"

// OnScriptLog names who hears what scripts give to redis.log. It is used as OnPanic is.
func (m *Machine) OnScriptLog(log func(script.LogLevel, string)) { m.state.OnScriptLog(log) }
