package fsm

import (
	"holdfast/core"
	"holdfast/core/wire"
	"holdfast/fsm/batch"
)

// A scout reads a batch some commands ahead of its runner, and has their data
// prefetched. It falls behind if a run stops early, which costs only time.
type scout struct {
	state    *core.State
	runs     wire.Reader
	commands wire.Reader // the rest of the run that it is in
	lead     int         // how many commands it is ahead; negative once it has given up

	cmd  wire.Command
	args [core.HintArgs][]byte // the room of cmd.Args
}

// keepAhead is called before each command runs.
func (s *scout) keepAhead() {
	if s.lead == 0 && s.state.WorthPrefetching() {
		var hints core.Hints
		for more := true; more && s.next(); s.lead++ {
			more = hints.Add(&s.cmd)
		}
		s.state.Prefetch(&hints)
	}
	s.lead--
}

// next reads the start of another command, if there is one.
func (s *scout) next() bool {
	for !s.commands.More() && s.runs.More() {
		s.commands = wire.NewReader(batch.ReadRun(&s.runs).Commands)
	}
	s.cmd.Args = s.args[:0]
	s.commands.CommandHead(&s.cmd, len(s.args))
	return s.commands.Err() == nil
}
