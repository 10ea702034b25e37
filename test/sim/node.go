package sim

import (
	"fmt"
	"sync/atomic"
	"time"

	"holdfast/cluster/disk/simdisk"
	"holdfast/cluster/peer"
	"holdfast/core"
)

// Flags are those of "holdfast serve".
type Flags struct {
	InitialCluster  map[string]string
	Join            []string
	Standby         bool
	Secret          string
	Password        string
	Capacity        core.Capacity
	ElectionTimeout time.Duration
}

// A Node is a name and a machine, with whatever folder and process it has at the moment.
// Each action suits any state: killing a node that is down does nothing.
type Node struct {
	ID       string
	Flags                  // for the next start
	SyncTime time.Duration // of its disk, likewise

	cluster     *Cluster
	moves       atomic.Int64
	clockOffset atomic.Int64
	log         nodeLog
	disk        *simdisk.Disk
	process     *process // the latest, or nil
	folder      Folder
}

// A Folder is what a node's data says of its place in a cluster.
type Folder struct {
	Cluster string // empty until it belongs to one
	Self    peer.ID
	Roster  peer.Roster
}

func (n *Node) String() string { return n.ID }

// Addr returns the client address. Any goroutine may call it.
func (n *Node) Addr() string { return n.addr(6379) }

// PeerAddr is Addr for peers.
func (n *Node) PeerAddr() string { return n.addr(16379) }

// SentinelAddr is Addr for Sentinel's clients.
func (n *Node) SentinelAddr() string { return n.addr(26379) }

func (n *Node) addr(port int) string {
	if moves := n.moves.Load(); moves > 0 {
		return fmt.Sprintf("%s.%d:%d", n.ID, moves, port)
	}
	return fmt.Sprintf("%s:%d", n.ID, port)
}

// Start runs the node, and waits for nothing.
func (n *Node) Start() {
	if !n.Up() {
		n.note("start")
		n.disk.Fail(0, 0)
		n.process = n.spawn()
	}
}

// Up reports whether the node runs.
func (n *Node) Up() bool { return n.process != nil && n.process.running() }

// Err returns the error with which the node has ended by itself, if it has.
func (n *Node) Err() error {
	if n.process == nil || n.Up() || n.process.killed.Load() {
		return nil
	}
	return n.process.err
}

// Stop sends SIGTERM, and waits for the node to end.
func (n *Node) Stop() {
	if n.Up() {
		n.note("stop")
		n.process.drive.resume()
		n.process.stop()
		n.AwaitExit()
	}
}

// AwaitExit waits for the node to end by itself. See Err.
func (n *Node) AwaitExit() {
	n.cluster.Helper()
	select {
	case <-n.process.exited:
	case <-time.After(Patience):
		n.cluster.Fatalf("%s still runs after %s", n, Patience)
	}
}

// Kill is kill -9.
func (n *Node) Kill() {
	if n.Up() {
		n.note("kill")
		n.Folder()
		n.process.kill(false)
		n.disk = n.disk.Killed()
	}
}

// LosePower drops or tears what is not synced. The machine is silent until its next start.
func (n *Node) LosePower() {
	if n.Up() {
		n.note("cut the power of")
		n.Folder()
		n.process.kill(true)
		n.disk = n.disk.PowerLost(n.cluster.random.uint64() % 4)
	}
}

// Wipe kills the node and empties its folder.
func (n *Node) Wipe() {
	n.Kill()
	n.note("wipe")
	n.disk, n.folder, n.process = simdisk.New(), Folder{}, nil
}

// Move kills the node and gives it other addresses.
func (n *Node) Move() {
	n.Kill()
	n.moves.Add(1)
	n.note("new addresses for")
}

// SetClock makes the wall clock wrong by offset.
func (n *Node) SetClock(offset time.Duration) {
	n.cluster.Note("the clock of %s is off by %s", n, offset)
	n.clockOffset.Store(int64(offset))
}

// HangDisk makes syncs wait until MendDisk, or the end of the process.
func (n *Node) HangDisk() {
	if n.Up() {
		n.note("hang the disk of")
		n.process.drive.hang.CompareAndSwap(nil, new(make(chan struct{})))
	}
}

// FailDisk lets so many changes to the disk pass, and fails the next count with simdisk.ErrInjected.
func (n *Node) FailDisk(skip, count int) {
	n.note("fail the disk of")
	n.disk.Fail(skip, count)
}

// MendDisk undoes HangDisk and FailDisk.
func (n *Node) MendDisk() {
	if n.disk.Fail(0, 0); n.process != nil {
		n.process.drive.resume()
	}
}

// Folder returns what the node knows, or knew when it last ran. It asks no other node.
func (n *Node) Folder() Folder {
	if n.process == nil || n.process.killed.Load() {
		return n.folder
	}
	if node := n.process.opened.Load(); node != nil {
		self, roster := node.Roster()
		if n.folder.Cluster, n.folder.Self = node.Status().ClusterID, self; len(roster.Voters) > 0 {
			n.folder.Roster = roster
		}
	}
	return n.folder
}

func (n *Node) note(action string) {
	n.cluster.Note("%s %s", action, n)
	n.log.add(fmt.Sprintf("%s ==== %s %s\n", time.Now().Format("04:05.000000"), action, n))
}
