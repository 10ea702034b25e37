package cluster

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"holdfast/cluster/control"
	"holdfast/cluster/datadir"
	"holdfast/cluster/peer"
)

// A member that has lost its folder looks like a new node, and its flags may tell it
// to found a cluster, which would give out the same tokens and IDs again. But the
// cluster that it has forgotten keeps calling it. So a new node listens before it
// founds, and a cluster that was founded all the same stops when it is called.

// listenPeriod is the longest that members leave between two calls to an empty node, and
// a margin. One call may be lost while the host is down, or go to a connection that is dead.
const listenPeriod = max(peer.ConnectTimeout+control.MaxRetryInterval, 2*control.MaxInterval) + 150*time.Millisecond

// callers are those who have called for a member while this node had no cluster.
type callers struct {
	mu       sync.Mutex
	addrs    []string // the peer addresses of those with this node's secret
	stranger net.Addr // the latest with another

	warning sync.Once // of calls that change nothing
}

func (c *callers) get() (addrs []string, stranger net.Addr) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.addrs), c.stranger
}

// forget is for a caller that has lost its own folder since.
func (c *callers) forget(addr string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.addrs = slices.DeleteFunc(c.addrs, func(other string) bool { return other == addr })
}

// noteCall hears of a call from a holder of the secret that this node had to refuse.
func (n *Node) noteCall(call peer.Call) {
	own, byName := n.dir.Identity(), call.To.Name() == n.self.ID.Name()
	switch {
	case own.Cluster == "":
		if byName || !n.config.Standby {
			n.addCaller(call.From)
		}
	case own.Cluster == call.Cluster || n.ctx.Err() != nil:
	// A joiner may have come from a second cluster, whose leaderless remains still call it.
	case byName && wasFounded(own.Cluster) && (len(own.Founders) > 0 || call.HasLeader):
		n.config.Logger.Error("another cluster calls this node as its member", "caller", call.From.ID.Name(), "peer-addr", call.From.PeerAddr)
		n.stop(errors.Join(n.errSecondCluster(), n.dir.MarkSecondCluster()))
	default:
		n.warnOfCalls(call.From.PeerAddr)
	}
}

func (n *Node) addCaller(caller peer.Member) {
	n.callers.mu.Lock()
	defer n.callers.mu.Unlock()
	if !slices.Contains(n.callers.addrs, caller.PeerAddr) {
		n.callers.addrs = append(n.callers.addrs, caller.PeerAddr)
		n.config.Logger.Info("an existing cluster calls this empty node, which waits to join it; if that cluster is gone for good, restart this node",
			"caller", caller.ID.Name(), "peer-addr", caller.PeerAddr)
	}
}

// noteStranger hears of a call for a member from a node with another secret. Anyone
// could make one, so it never stops a node that has a cluster.
func (n *Node) noteStranger(from net.Addr) {
	n.warnOfCalls(from.String())
	n.callers.mu.Lock()
	defer n.callers.mu.Unlock()
	n.callers.stranger = from
}

func (n *Node) warnOfCalls(from string) {
	n.callers.warning.Do(func() {
		n.config.Logger.Warn("another cluster expects one of its members at this address", "from", from)
	})
}

func errCalledByStranger(from net.Addr) error {
	return fmt.Errorf("a running cluster with another secret calls this empty node as its member (from %s), so it founds none of its own: "+
		"to rejoin, give it that cluster's secret with --cluster-secret-file; to start anew, first stop that cluster's nodes", from)
}

// ErrSecondCluster is why a node stops whose cluster was founded on the address of another's member.
var ErrSecondCluster = errors.New("this node's cluster shares its secret with another, which calls this node as its member")

func (n *Node) errSecondCluster() error {
	return fmt.Errorf("%w: find out which of the two has your data; to rejoin the other, move the data folder aside and start the node again; "+
		"to keep this one, stop the other's nodes and delete %s", ErrSecondCluster, n.dir.File(datadir.SecondClusterFile))
}

// foundedID returns the id of the cluster that those founders start. Their random
// instance ids make it unique.
func foundedID(founders []string) string {
	hash := sha256.Sum256([]byte(strings.Join(founders, "\n")))
	return withCheckDigits(hex.EncodeToString(hash[:12]))
}

// wasFounded tells a cluster that began empty from one that was restored or recovered,
// whose old members may call it for as long as they like. Its id has no check digits.
func wasFounded(cluster string) bool {
	return len(cluster) > checkDigits && cluster == withCheckDigits(cluster[:len(cluster)-checkDigits])
}

const checkDigits = 8

func withCheckDigits(id string) string {
	hash := sha256.Sum256([]byte(id))
	return id + hex.EncodeToString(hash[:])[:checkDigits]
}
