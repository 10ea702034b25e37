//go:build faults

package faults

import (
	"fmt"
	"testing"
	"time"

	"holdfast/test/faults/fault"
	"holdfast/test/faults/history"
	"holdfast/test/faults/stage"
	"holdfast/test/faults/workload"
)

// restPerNode keeps the load about the same on any size of cluster, and light.
const restPerNode = 15 * time.Millisecond

// A round is one cluster, with all workloads at work on it.
type round struct {
	t          *testing.T
	seedFlag   uint64 // that repeats it
	began      time.Time
	stage      *stage.Stage
	runs       []*workload.Run
	violations map[*workload.Run]*history.Violation
}

// quiet keeps the harness from printing logs, which a round saves instead.
type quiet struct{ *testing.T }

func (quiet) Logf(string, ...any) {}

func startRound(t *testing.T, seedFlag, seed uint64, size int) *round {
	r := &round{t: t, seedFlag: seedFlag, began: time.Now(), violations: map[*workload.Run]*history.Violation{}}
	t.Cleanup(r.conclude) // runs last, when the harness has looked for panics and races
	r.stage = stage.New(quiet{t}, r.began, seed, size)
	r.stage.Recover()
	var targets []workload.Target
	for _, n := range r.stage.Nodes() {
		targets = append(targets, target(n))
	}
	for _, w := range workload.All {
		r.runs = append(r.runs, w.Start(r.began, r.stage.Uint64(), targets, time.Duration(size)*restPerNode))
	}
	t.Cleanup(r.stopClients)
	r.awaitWork()
	return r
}

func target(n *stage.Node) workload.Target { return workload.Target{Name: n.ID, Addr: n.ClientAddr} }

// awaitWork returns when every workload has got further, so that none passes by
// doing nothing.
func (r *round) awaitWork() {
	const turns = 5
	goals := map[*workload.Run]int64{}
	for _, run := range r.runs {
		goals[run] = run.Turns() + turns
	}
	r.stage.Expect("every workload to be served", func() error {
		for run, goal := range goals {
			if run.Turns() < goal {
				return fmt.Errorf("%s is not", run.Name)
			}
		}
		return nil
	})
}

// episode injects faults on top of each other, and then ends them all.
func (r *round) episode(faults ...fault.Fault) {
	for _, f := range faults {
		r.stage.Note("FAULT %s", f.Name)
		f.Inject(r.stage)
		totals.addFault(f.Name)
		r.stage.Overlapping = true
		time.Sleep(r.stage.Between(0, 300*time.Millisecond))
	}
	if len(faults) > 1 {
		r.stage.Linger()
	}
	r.stage.Recover()
	r.awaitWork()
}

func (r *round) stopClients() {
	for _, run := range r.runs {
		run.Stop()
	}
	for _, run := range r.runs {
		run.Wait()
	}
}

// finish reads every key once more, and judges the histories.
func (r *round) finish() {
	r.stopClients()
	for _, run := range r.runs {
		through := target(r.stage.Any())
		r.stage.Expect("the final reads of "+run.Name, func() error { return run.ReadBack(through) })
		if violation := run.Verify(run.History.Ops()); violation != nil {
			r.violations[run] = violation
			r.t.Errorf("%s", violation)
		}
	}
	r.stage.Recover()
}

func (r *round) conclude() {
	if r.stage == nil {
		return
	}
	totals.addRound(r)
	if !r.t.Failed() {
		return
	}
	dir, err := r.save()
	if err != nil {
		r.t.Errorf("saving the evidence: %v", err)
	}
	r.t.Logf("the evidence is in %s\nrepeat with: make faults SEED=%d ONLY=%s", dir, r.seedFlag, r.t.Name())
}
