package fsm_test

import (
	"testing"

	"holdfast/fsm"
	"holdfast/fsm/batch"
)

func TestStartOverKeepsDeadlinesAndDropsMembers(t *testing.T) {
	r := newRig(t)
	r.setMembers("a", "b", "gone")
	r.setMembers("a", "b")
	r.send(a, 1, "LOCK.ACQUIRE job 9000; SET brief v PX 1000; SET lasting v PX 9000; ONCE id INCR n", "BLPOP q 0")
	r.send(b, 1, "LOCK.ACQUIRE job 9000 WAIT 0")
	if _, err := r.machine.StartOver(100); err != nil {
		t.Fatal(err)
	}
	if m := r.machine; m.Applied() != fsm.Beginning || len(m.Removed()) > 0 || m.HasClients("a") || m.HasClients("b") {
		t.Fatalf("at %v, with the former members %q, or with their clients", m.Applied(), m.Removed())
	}

	c := batch.Origin{Member: "c", Boot: 1}
	r.at, r.heard = fsm.Beginning, nil
	r.setMembers("c")
	r.nowUs += 5e6
	r.send(a, 2, "INCR n")
	r.send(c, 1, "EXISTS brief; PTTL lasting; ONCE id INCR n; RPUSH q x; LLEN q; LOCK.GUARD job 1 INCR n")
	r.expect("c#1: 0 4000 1 1 1 2")
	r.send(c, 2, "LOCK.ACQUIRE job 9000 WAIT 0")
	r.nowUs += 4e6 + 1
	r.apply(fsm.Entry{Op: fsm.OpTick})
	r.expect("c#2: waits", "c!1: 102")
}
