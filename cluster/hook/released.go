//go:build !faults

// Package hook is the seam at which the fault suite reaches into a node. In a
// released build each hook does the plain thing and compiles to nothing more;
// the build tag "faults" puts package test/faults/agent in its place.
package hook

import (
	"context"
	"net"
	"time"

	"holdfast/cluster/disk"
)

// The thresholds for a snapshot, and the sizes of the journal, are divided by these.
const (
	SnapshotDivisor = 1
	JournalDivisor  = 1
)

// Dial connects to a peer.
func Dial(ctx context.Context, dialer *net.Dialer, addr string) (net.Conn, error) {
	return dialer.DialContext(ctx, "tcp", addr)
}

// WallTime reads the wall clock.
func WallTime() time.Time { return time.Now() }

// FS returns the file system of the data folder.
func FS() disk.FS { return disk.OS{} }

// BeforeMove precedes a transaction that adds to the Bolt file at path.
func BeforeMove(path string) error { return nil }

// BeforeSweep precedes a transaction that deletes from the Bolt file at path.
func BeforeSweep(path string) error { return nil }
