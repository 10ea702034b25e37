package agent

import (
	"context"
	"net"
	"time"

	"github.com/hashicorp/raft"

	"holdfast/cluster"
	"holdfast/cluster/logstore"
	"holdfast/test/faults/proxy"
)

// Host returns the real machine, as the plan impairs it.
func Host() cluster.Host {
	a, host := start(), cluster.RealHost()
	dial, openBolt := host.Dial, host.Storage.OpenBolt
	host.Dial = func(ctx context.Context, network, addr string) (net.Conn, error) {
		if plan := a.current(); plan.Proxy != "" {
			return proxy.Dial(ctx, plan.Proxy, plan.Name, addr)
		}
		return dial(ctx, network, addr)
	}
	host.WallTime = func() time.Time { return time.Now().Add(a.current().ClockOffset) }
	host.Storage.FS = faultyFS{agent: a}
	host.Storage.OpenBolt = func(path string) (logstore.Bolt, error) {
		db, err := openBolt(path)
		if err != nil {
			return nil, err
		}
		return faultyBolt{db, a, path}, nil
	}
	// Snapshots, installs and laps of the journal happen within seconds under a light load.
	host.SnapshotLogBytes, host.Storage.JournalBytes = 512<<10, 4<<20
	return host
}

// faultyBolt has a trap before each transaction.
type faultyBolt struct {
	logstore.Bolt
	*agent
	path string
}

func (b faultyBolt) StoreLogs(entries []*raft.Log) error {
	if err := b.before(Move, b.path); err != nil {
		return err
	}
	return b.Bolt.StoreLogs(entries)
}

func (b faultyBolt) DeleteRange(first, last uint64) error {
	if err := b.before(Sweep, b.path); err != nil {
		return err
	}
	return b.Bolt.DeleteRange(first, last)
}
