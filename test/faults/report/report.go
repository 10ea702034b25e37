// Package report judges a round of the fault suite or the simulation, keeps the
// evidence of one that fails, and adds up what all have done.
package report

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"holdfast/test/faults/history"
	"holdfast/test/faults/workload"
)

// A Round is what happened to one cluster.
type Round struct {
	Began  time.Time
	Load   workload.Load
	Events []history.Event
	Logs   map[string]string // by node

	violations map[*workload.Run]*history.Violation
}

// Verify fails the test for each history that breaks its promise.
func (r *Round) Verify(t testing.TB) {
	r.violations = map[*workload.Run]*history.Violation{}
	for _, run := range r.Load {
		if violation := run.Verify(run.History.Ops()); violation != nil {
			r.violations[run] = violation
			t.Errorf("%s", violation)
		}
	}
}

// Save writes what was done, what each workload saw, a picture of each violation
// and each node's log to a new folder in parent, and says where that is.
func (r *Round) Save(t testing.TB, parent string) {
	if dir, err := r.save(parent, strings.ReplaceAll(t.Name(), "/", "-")); err != nil {
		t.Errorf("saving the evidence: %v", err)
	} else {
		t.Logf("the evidence is in %s", dir)
	}
}

func (r *Round) save(parent, name string) (dir string, err error) {
	if err := os.MkdirAll(parent, 0o750); err != nil {
		return "", err
	}
	if dir, err = os.MkdirTemp(parent, name+"-"); err != nil {
		return "", err
	}
	write := func(name, text string) {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	write("faults.txt", fmt.Sprintf("time zero is %s\n%s", r.Began.Format(time.RFC3339Nano), lines(r.Events)))
	for node, log := range r.Logs {
		write(node+".log", log)
	}
	for _, run := range r.Load {
		write(run.Name+".history", lines(run.History.Ops()))
		if violation := r.violations[run]; violation != nil {
			err = errors.Join(err, violation.Draw(filepath.Join(dir, run.Name+".html"), run.History.Ops(), r.Events))
		}
	}
	return dir, err
}

func lines[T fmt.Stringer](items []T) string {
	var text strings.Builder
	for _, item := range items {
		fmt.Fprintln(&text, item)
	}
	return text.String()
}
