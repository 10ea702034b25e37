package core

import (
	"holdfast/core/receipt"
	"holdfast/core/reply"
	"holdfast/core/topics"
	"holdfast/core/wire"
)

// tracked is what a State keeps while a tracking client's command runs.
type tracked struct {
	wire.Tracking
	versionBefore uint64
	reads         receipt.Reads
}

func (s *State) beginTracked(tracking wire.Tracking, origin string) {
	if tracking.Client == 0 {
		return
	}
	s.tracked.Tracking, s.tracked.versionBefore = tracking, s.store.Version()
	s.store.SetAuthor(topics.Subscriber{Origin: origin, Serial: tracking.Client})
}

// endTracked writes the receipt, which follows the reply: a command that waits has neither.
func (s *State) endTracked(waiting bool, out *reply.Writer) {
	t := &s.tracked
	if t.Client == 0 {
		return
	}
	switch version := s.store.Version(); {
	case waiting:
		t.reads = receipt.Reads{}
	case version == t.versionBefore:
		receipt.Write(out, 0, &t.reads)
	default:
		receipt.Write(out, version, &t.reads)
	}
	t.Tracking = wire.Tracking{}
	s.store.SetAuthor(topics.Subscriber{})
}

// readsOf returns where a command's keys are recorded, or nil. As in Redis, only
// those of a read-only command are, also inside a transaction or a script.
func (t *tracked) readsOf(s *spec) *receipt.Reads {
	if t.Reads && s.Read != nil {
		return &t.reads
	}
	return nil
}
