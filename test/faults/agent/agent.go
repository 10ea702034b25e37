// Package agent is the part of the fault suite that runs inside a node built
// with the tag "faults". It follows a Plan, which the suite keeps in a file: it
// sends the node's peer links through a proxy, sets its wall clock wrong, and
// makes its disk fail. Without a plan it changes nothing.
package agent

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"
)

const pollInterval = 20 * time.Millisecond

type agent struct {
	planPath string
	unsynced *unsynced

	mu      sync.Mutex
	plan    Plan
	setAt   time.Time // of the trap
	matches int       // calls that have matched it
}

func start() *agent {
	a := &agent{planPath: os.Getenv(PlanVariable), unsynced: newUnsynced()}
	if a.planPath != "" {
		a.reload()
		go a.poll()
	}
	return a
}

func (a *agent) poll() {
	for range time.Tick(pollInterval) {
		if trap, age := a.reload(); trap.Within > 0 && age > trap.Within {
			announce(trap, "any", "time")
			a.losePower(trap.Seed)
		}
	}
}

func (a *agent) reload() (trap Trap, age time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	plan, err := readPlan(a.planPath)
	if err != nil {
		panic(err)
	}
	if plan.Trap != a.plan.Trap {
		a.setAt, a.matches = time.Now(), 0
	}
	a.plan = plan
	return plan.Trap, time.Since(a.setAt)
}

func (a *agent) current() Plan {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.plan
}

func (t Trap) matches(call Call, path string) bool {
	if t.Effect == Full && call != Create && call != Extend && call != Move {
		return false
	}
	return t.Effect != "" && (t.Call == "" || t.Call == call) && strings.Contains(path, t.Path)
}

// before precedes each change to the disk, which an error replaces.
func (a *agent) before(call Call, path string) error {
	trap := a.current().Trap
	if !trap.matches(call, path) {
		return nil
	}
	if latest, _ := a.reload(); latest != trap { // one that was taken away never springs
		return nil
	}
	a.mu.Lock()
	nth := a.matches - trap.Skip
	a.matches++
	a.mu.Unlock()
	if nth < 0 || nth > 0 && trap.Effect == IOError {
		return nil
	}
	if nth == 0 {
		announce(trap, call, path)
	}
	switch trap.Effect {
	case Kill:
		die()
	case PowerLoss:
		a.losePower(trap.Seed)
	case Hang:
		for a.current().Trap == trap {
			time.Sleep(pollInterval)
		}
	case Full:
		return &os.PathError{Op: string(call), Path: path, Err: syscall.ENOSPC}
	case IOError:
		a.unsynced.drop(path)
		return &os.PathError{Op: string(call), Path: path, Err: syscall.EIO}
	}
	return nil
}

func announce(trap Trap, call Call, path string) {
	fmt.Fprintf(os.Stderr, "%s%s at %s %s\n", Sprung, trap.Effect, call, path)
}

func (a *agent) losePower(seed uint64) {
	a.unsynced.mu.Lock() // for good: nothing more is written, and no sync returns
	a.unsynced.lose(seed)
	die()
}

func die() {
	must(syscall.Kill(os.Getpid(), syscall.SIGKILL))
	select {}
}

// must makes a fault of the agent's own fail the round, as any panic does.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
