package fsm

import (
	"holdfast/core/topics"
	"holdfast/fsm/batch"
)

// OnNotice names who hears what entries have for subscribers, with the life of
// the node to which each belongs. It is called during Apply and SetMembers. Call
// it after New and after Restore, before the machine is in use.
func (m *Machine) OnNotice(hear func(batch.Origin, topics.Notice)) {
	m.state.OnNotice(func(notice topics.Notice) {
		if row := m.member(notice.To.Origin); row != nil {
			hear(batch.Origin{Member: row.id, Boot: row.boot}, notice)
		}
	})
}
