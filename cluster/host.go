package cluster

import (
	"math/rand/v2"
	"net"
	"time"

	"holdfast/cluster/logstore"
	"holdfast/cluster/peer"
)

// A Host is all that a node takes from its machine, besides package time's
// monotonic clock and timers. The simulation and the fault suite bring their own.
type Host struct {
	Listen   func(network, addr string) (net.Listener, error)
	Dial     peer.Dialer
	Storage  logstore.Storage
	WallTime func() time.Time
	Random   func() uint64 // safe for concurrent use
	// SnapshotLogBytes is the least log that makes a snapshot due.
	SnapshotLogBytes int64
}

// RealHost returns the machine that the process runs on.
func RealHost() Host {
	return Host{
		Listen: net.Listen, Dial: new(net.Dialer).DialContext, Storage: logstore.RealStorage(),
		WallTime: time.Now,
		Random:   rand.Uint64, SnapshotLogBytes: 64 << 20,
	}
}
