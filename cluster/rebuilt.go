package cluster

import (
	"fmt"

	"holdfast/cluster/raftfix"
	"holdfast/cluster/rebuild"
)

// takeOverRebuilt makes this node the only voter of a folder that restore or
// recover has written. They could not, since they know none of its addresses.
func (n *Node) takeOverRebuilt() error {
	// A node that joins is sent the same snapshot, and may stop before its first entry.
	if len(n.dir.Identity().Founders) == 0 {
		return nil
	}
	if vacant, err := raftfix.Vacant(n.log, n.snapshots); !vacant || err != nil {
		return err
	}
	own := n.dir.Identity().Cluster
	for _, other := range n.visitAll(n.seeds()) {
		switch {
		case other.Cluster == "" || other.Cluster == own:
		case rebuild.Siblings(own, other.Cluster):
			// Each would serve as a cluster of its own, and grant the same locks.
			return fmt.Errorf("the node at %s was restored or recovered from the same cluster as this one: keep the folder of one of them, and start all other nodes with empty ones", other.addr)
		default:
			n.config.Logger.Warn("a node of another cluster runs at an address in the flags: stop it, and start it with an empty folder", "peer-addr", other.addr)
		}
	}
	return raftfix.Occupy(n.log, n.log, n.snapshots, n.self.Voter())
}
