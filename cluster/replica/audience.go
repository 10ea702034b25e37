package replica

import (
	"holdfast/core/acl"
	"holdfast/core/topics"
	"holdfast/fsm"
	"holdfast/fsm/batch"
)

// An Audience hears, in log order, what entries have for subscribers on any node.
// It is called under the replica's lock, and must not block.
type Audience interface {
	Hear(at fsm.Position, origin batch.Origin, notice topics.Notice)
	// Skip says that a snapshot takes the place of entries that were not heard.
	Skip()
	// LearnUsers gives the users, at the start, after a snapshot and at each change.
	LearnUsers(*acl.Table)
}

// adopt makes a new or restored machine the replica's.
func (r *Replica) adopt(machine *fsm.Machine) {
	r.machine = machine
	machine.OnPanic(r.logPanic)
	machine.OnScriptLog((&scriptLog{logger: r.logger}).write)
	machine.OnUsers(r.audience.LearnUsers)
	machine.OnNotice(func(origin batch.Origin, notice topics.Notice) { r.audience.Hear(machine.Applied(), origin, notice) })
}
