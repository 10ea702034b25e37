//go:build faults

package faults

import (
	"regexp"
	"testing"
	"time"

	"holdfast/test/faults/agent"
	"holdfast/test/faults/fault"
	"holdfast/test/faults/report"
	"holdfast/test/faults/stage"
	"holdfast/test/faults/workload"
)

// restPerNode keeps the load about the same on any size of cluster, and light.
const restPerNode = 15 * time.Millisecond

// A round is one cluster, with all workloads at work on it.
type round struct {
	report.Round
	t        *testing.T
	seedFlag uint64 // that repeats it
	stage    *stage.Stage
}

var totals report.Totals

// quiet keeps the harness from printing logs, which a round saves instead.
type quiet struct{ *testing.T }

func (quiet) Logf(string, ...any) {}

func startRound(t *testing.T, seedFlag, seed uint64, size int) *round {
	r := &round{t: t, seedFlag: seedFlag, Round: report.Round{Began: time.Now()}}
	t.Cleanup(r.conclude) // runs last, when the harness has looked for panics and races
	r.stage = stage.New(quiet{t}, r.Began, seed, size)
	r.stage.Recover()
	var targets []workload.Target
	for _, n := range r.stage.Nodes() {
		targets = append(targets, target(n))
	}
	r.Load = workload.StartAll(workload.All, r.Began, r.stage, targets, time.Duration(size)*restPerNode)
	t.Cleanup(r.Load.Stop)
	r.awaitWork()
	return r
}

func target(n *stage.Node) workload.Target { return workload.Target{Name: n.ID, Addr: n.ClientAddr} }

func (r *round) awaitWork() { r.stage.Expect("every workload to be served", r.Load.Advanced()) }

// episode injects faults on top of each other, and then ends them all.
func (r *round) episode(faults ...fault.Fault) {
	for _, f := range faults {
		r.stage.Note("FAULT %s", f.Name)
		f.Inject(r.stage)
		totals.Count("faults", f.Name)
		r.stage.Overlapping = true
		time.Sleep(r.stage.Between(0, 300*time.Millisecond))
	}
	if len(faults) > 1 {
		r.stage.Linger()
	}
	r.stage.Recover()
	r.awaitWork()
}

// finish reads every key once more, and judges the histories.
func (r *round) finish() {
	r.Load.Stop()
	for _, run := range r.Load {
		through := target(r.stage.Any())
		r.stage.Expect("the final reads of "+run.Name, func() error { return run.ReadBack(through) })
	}
	r.Verify(r.t)
	r.stage.Recover()
}

var sprungTrap = regexp.MustCompile(agent.Sprung + `(\S+)`)

func (r *round) conclude() {
	if r.stage == nil {
		return
	}
	totals.AddRound(r.Load)
	r.Events, r.Logs = r.stage.Events(), map[string]string{"stranger": r.stage.Stranger.Log()}
	for _, n := range r.stage.Nodes() {
		r.Logs[n.ID] = n.Log()
		for _, match := range sprungTrap.FindAllStringSubmatch(n.Log(), -1) {
			totals.Count("disk traps that sprang", match[1])
		}
	}
	if r.t.Failed() {
		r.Save(r.t, *evidence)
		r.t.Logf("repeat with: make faults SEED=%d ONLY=%s", r.seedFlag, r.t.Name())
	}
}
