package fsm_test

import (
	"testing"

	"holdfast/core"
	"holdfast/core/wire"
	"holdfast/fsm/fsmtest"
)

func TestACommandCountsForEachKeyThatItChanges(t *testing.T) {
	var sets []byte
	for name := range 3 {
		sets = appendLine(sets, "SET # v", name, 0)
	}
	for name, commands := range map[string][]byte{
		"a pipeline":    sets,
		"a transaction": wire.AppendCommand(nil, core.Transaction(nil, sets)),
		"MSET":          appendLine(nil, "MSET a v b v c v", 0, 0),
		"a script":      appendLine(nil, "EVAL redis.call('set','a',1);redis.call('set','b',1);redis.call('set','c',1) 0", 0, 0),
		"no change":     appendLine(appendLine(appendLine(nil, "DEL a", 0, 0), "GET a", 0, 0), "NOSUCH", 0, 0),
	} {
		m := fsmtest.New(false)
		m.Execute(commands, true)
		if first, again := m.TakeCommandCount(), m.TakeCommandCount(); first != 3 || again != 0 {
			t.Errorf("%s counts %d and then %d, want 3 and 0", name, first, again)
		}
	}
}
