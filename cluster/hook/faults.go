//go:build faults

// Package hook is the seam at which the fault suite reaches into a node. This is
// its form under the build tag "faults"; released.go describes each hook.
package hook

import "holdfast/test/faults/agent" //nolint:depguard // no released build has this file

// Snapshots, installs and laps of the journal happen within seconds under a light load.
const (
	SnapshotDivisor = 128
	JournalDivisor  = 4
)

// The hooks.
var (
	Dial        = agent.Dial
	WallTime    = agent.WallTime
	FS          = agent.FS
	BeforeMove  = agent.BeforeMove
	BeforeSweep = agent.BeforeSweep
)
