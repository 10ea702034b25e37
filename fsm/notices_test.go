package fsm_test

import (
	"fmt"
	"slices"
	"testing"

	"holdfast/core"
	"holdfast/core/topics"
	"holdfast/core/wire"
	"holdfast/fsm"
	"holdfast/fsm/batch"
)

func (r *rig) subscribe(from batch.Origin, number uint64) {
	commands := wire.AppendCommand(nil, core.SetSubscribed(1, topics.Channel, []string{"c"}, true))
	payload := batch.AppendRun(batch.AppendHeader(nil, batch.Header{}), batch.Run{Commands: commands})
	r.applyParts(slices.Collect(fsm.Parts(from, number, payload))...)
}

// listen lasts for one entry, after which the rig has a new machine.
func (r *rig) listen() {
	r.heard = nil
	r.machine.OnNotice(func(to batch.Origin, n topics.Notice) {
		r.heard = append(r.heard, fmt.Sprintf("%s, boot %d: %s, dropped %t", to.Member, to.Boot, n.Payload, n.News == topics.Dropped))
	})
}

func TestARepeatedBatchPublishesOnce(t *testing.T) {
	r := newRig(t)
	r.subscribe(a, 1)
	r.at.Term++
	r.listen()
	r.send(b, 1, "PUBLISH c m")
	r.expect("a, boot 1: m, dropped false", "b#1: 1")
	r.listen()
	r.send(b, 1, "PUBLISH c m")
	r.expect()
}

func TestSubscriptionsGoWithTheirNode(t *testing.T) {
	for name, end := range map[string]func(*rig){
		"evicted":   func(r *rig) { r.apply(fsm.Entry{Op: fsm.OpEvict, Member: "a"}) },
		"restarted": func(r *rig) { r.send(batch.Origin{Member: "a", Boot: 2}, 1) },
		"removed":   func(r *rig) { r.setMembers("b") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.subscribe(a, 1)
			r.subscribe(b, 1)
			r.listen()
			end(r)
			if !slices.Contains(r.heard, "a, boot 1: , dropped true") || r.machine.HasClients("a") || !r.machine.HasClients("b") {
				t.Errorf("heard %q; a has clients: %t", r.heard, r.machine.HasClients("a"))
			}
			r.listen()
			r.send(b, 2, "PUBLISH c m")
			r.expect("b, boot 1: m, dropped false", "b#2: 1")
		})
	}
}
