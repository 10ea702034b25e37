package workload

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// A Load is several workloads at work side by side.
type Load []*Run

// StartAll starts each workload, as Start does.
func StartAll(workloads []Workload, began time.Time, seeds rand.Source, targets []Target, rest time.Duration) (load Load) {
	for _, w := range workloads {
		load = append(load, w.Start(began, seeds.Uint64(), targets, rest))
	}
	return load
}

// Advanced returns a check that passes once every workload has got further than
// it is now, so that none passes by doing nothing.
func (l Load) Advanced() func() error {
	const turns = 5
	var goals []int64
	for _, run := range l {
		goals = append(goals, run.Turns()+turns)
	}
	return func() error {
		for i, run := range l {
			if run.Turns() < goals[i] {
				return fmt.Errorf("%s is not served", run.Name)
			}
		}
		return nil
	}
}

// Stop returns when all clients have ended their turns.
func (l Load) Stop() {
	for _, run := range l {
		run.stop()
	}
	for _, run := range l {
		run.running.Wait()
	}
}
