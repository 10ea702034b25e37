package agent

import (
	"encoding/json"
	"os"
	"time"
)

// PlanVariable names the environment variable with the path of a node's plan.
const PlanVariable = "FAULT_PLAN"

// Sprung begins the line that a node prints when its trap springs. The Effect follows.
const Sprung = "fault agent: "

// A Plan is what is wrong with one node. The zero value is nothing.
type Plan struct {
	Name        string // by which the proxy knows the node
	Proxy       string // the address through which it dials its peers
	ClockOffset time.Duration
	Trap        Trap
}

// A Trap has an effect on some of a node's calls to its disk.
type Trap struct {
	Effect Effect
	Call   Call   // empty: any
	Path   string // a part of the file's path
	Skip   int    // so many matching calls pass first

	// PowerLoss only:
	Within time.Duration // if set, the power fails by then even without such a call
	Seed   uint64        // picks what reaches the disk
}

// A Call is a way of changing the disk.
type Call string

// The calls.
const (
	Create    Call = "create"
	Extend    Call = "extend"    // a write that makes a file longer
	Overwrite Call = "overwrite" // a write in place
	Sync      Call = "sync"      // of a file
	SyncDir   Call = "sync-dir"
	Rename    Call = "rename"
	Remove    Call = "remove"
	Move      Call = "move"  // from the journal into Bolt
	Sweep     Call = "sweep" // of compacted entries out of Bolt
)

// An Effect is what a Trap does in place of the call.
type Effect string

// The effects.
const (
	Kill      Effect = "kill"       // kill -9
	PowerLoss Effect = "power-loss" // what is not synced is dropped, torn or reordered; then kill -9
	Hang      Effect = "hang"       // calls wait until the trap is taken away
	Full      Effect = "full"       // calls that need space fail
	IOError   Effect = "io-error"   // one call fails, and the file loses what is not synced
)

// Write replaces the plan at path. A node that runs follows it within moments.
func (p Plan) Write(path string) error {
	text, err := json.Marshal(p)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", text, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func readPlan(path string) (plan Plan, err error) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &plan)
	}
	return plan, err
}
