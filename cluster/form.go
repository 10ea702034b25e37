package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"holdfast/cluster/control"
	"holdfast/cluster/datadir"
	"holdfast/cluster/peer"
	"holdfast/cluster/sleeplock"
)

const (
	knockInterval = 50 * time.Millisecond
	// knockGrace is how long a node waits for others before it says so.
	knockGrace = 2 * time.Second
)

// formation is a node's way into a cluster. A data folder enters one once, and
// for good.
type formation struct {
	mu       sleeplock.Mutex
	proposal []string      // the founders that it is ready to start with
	enlisted chan struct{} // closed when it enters
	reported map[string]string
	began    time.Time
}

// enlist makes the folder belong to a cluster: as one of its founders, or as a
// joiner that can ask its contacts.
func (n *Node) enlist(cluster string, founders, contacts []string) error {
	n.formation.mu.Lock()
	defer n.formation.mu.Unlock()
	switch n.dir.Identity().Cluster {
	case cluster:
		return nil
	case "":
	default:
		return peer.ErrOtherCluster
	}
	err := n.dir.Update(func(identity *datadir.Identity) {
		identity.Cluster, identity.Founders, identity.Contacts = cluster, founders, contacts
	})
	if err != nil {
		n.stop(err)
		return err
	}
	n.network.SetCluster(cluster)
	n.hold.begin(n.config.holdLimit()) // anew, since it may have waited long for this
	close(n.formation.enlisted)
	return nil
}

// found enlists the node in the cluster that those founders start.
func (n *Node) found(founders []string) error { return n.enlist(foundedID(founders), founders, nil) }

func (n *Node) introduction() control.Introduction {
	n.formation.mu.Lock()
	defer n.formation.mu.Unlock()
	identity := n.dir.Identity()
	if identity.Cluster == "" {
		identity.Founders = n.formation.proposal
	}
	introduction := control.Introduction{Self: n.self, Cluster: identity.Cluster, Founders: identity.Founders, Capacity: n.config.Capacity}
	if m := n.member.Load(); m != nil {
		introduction.Contacts = m.contacts()
	}
	return introduction
}

// seeds returns the addresses that the flags give for other members.
func (n *Node) seeds() []string {
	seeds := slices.Clone(n.config.Join)
	for _, name := range slices.Sorted(maps.Keys(n.config.InitialCluster)) {
		if name != n.self.ID.Name() {
			seeds = append(seeds, n.config.InitialCluster[name])
		}
	}
	return seeds
}

// findCluster returns once the folder belongs to a cluster.
func (n *Node) findCluster() error {
	n.formation.began = time.Now()
	if n.dir.Identity().Cluster != "" {
		return nil
	}
	if n.config.Standby {
		n.config.Logger.Info("standing by for RAFT JOIN", "id", n.self.ID.Name(), "peer-addr", n.self.PeerAddr)
	}
	for {
		if err := n.seekCluster(); err != nil {
			return err
		}
		// While it listens, nothing can be founded, so there is no hurry.
		pause := min(max(listenPeriod-time.Since(n.formation.began), knockInterval), 5*knockInterval)
		select {
		case <-n.formation.enlisted:
			return nil
		case <-n.ctx.Done():
			return n.Err()
		case <-time.After(pause):
		}
	}
}

// seekCluster visits the seeds and the callers once. If one has a cluster, this node
// joins it; that is also how a member that lost its folder comes back.
func (n *Node) seekCluster() error {
	callers, _ := n.callers.get()
	formed, visits := false, n.visitAll(append(n.seeds(), callers...))
	for _, other := range visits {
		if other.err != nil {
			n.reportWait(other.addr, control.Cause(other.err).Error(), other.err)
			continue
		}
		if other.Cluster == "" {
			n.callers.forget(other.addr)
			continue
		}
		formed = true
		if slices.ContainsFunc(other.Founders, func(f string) bool { return peer.Parse(raft.ServerAddress(f)).ID == n.self.ID }) {
			return n.enlist(other.Cluster, other.Founders, nil)
		}
		if err := n.applyAt(other.addr); err == nil || errors.Is(err, errRejected) {
			return err
		}
	}

	if formed || len(callers) > 0 || n.config.Standby || time.Since(n.formation.began) < listenPeriod {
		return nil
	}
	return n.foundIfUncalled(visits)
}

// foundIfUncalled takes the visits to seeds of which none has a cluster.
func (n *Node) foundIfUncalled(visits []visit) error {
	switch callers, stranger := n.callers.get(); {
	case len(callers) > 0 || n.dir.Identity().Cluster != "": // since the visits began
		return nil
	case len(visits) > 0 && !slices.ContainsFunc(visits, func(v visit) bool { return !errors.Is(v.err, peer.ErrWrongSecret) }):
		return fmt.Errorf("cannot join the node at %s: %w", visits[0].addr, peer.ErrWrongSecret)
	case stranger != nil:
		return errCalledByStranger(stranger)
	case len(visits) == 0:
		return n.found([]string{string(n.self.Address())})
	case len(n.config.InitialCluster) > 0:
		return n.proposeFounding(visits)
	}
	return nil
}

// errRejected marks a refusal that asking again will not change.
var errRejected = errors.New("the cluster does not admit this node")

func (n *Node) applyAt(addr string) error {
	ctx, cancel := context.WithTimeout(n.ctx, 10*n.config.silence())
	defer cancel()
	gate, _, err := control.Visit(ctx, n.network, addr)
	if err != nil {
		return err
	}
	defer gate.Close()
	_, err = control.Invoke(ctx, gate, control.Apply, control.Applicant{Name: n.self.ID.Name(), PeerAddr: n.self.PeerAddr})
	if errors.Is(err, control.ErrNameTaken) {
		return fmt.Errorf("%w: %w", errRejected, err)
	}
	if err != nil {
		n.reportWait(addr, err.Error(), err)
	}
	return err
}

// proposeFounding starts the cluster once every founder proposes the same
// instances. A founder that lost its folder meanwhile changes the proposal, and
// since each starts only what it proposes, two clusters can never come of it.
func (n *Node) proposeFounding(visits []visit) error {
	met := map[string]control.Introduction{}
	for _, v := range visits {
		if v.err == nil {
			met[v.addr] = v.Introduction
		}
	}
	var founders []string
	for _, name := range slices.Sorted(maps.Keys(n.config.InitialCluster)) {
		addr, founder := n.config.InitialCluster[name], n.self
		if name != n.self.ID.Name() {
			founder = met[addr].Self
		}
		if founder.ID == "" {
			return nil
		}
		if founder.ID.Name() != name {
			return fmt.Errorf("--initial-cluster puts %s at %s, but the node there is called %s: correct the list, or that node's --id", name, addr, founder.ID.Name())
		}
		founders = append(founders, string(founder.Address()))
	}
	n.formation.mu.Lock()
	n.formation.proposal = founders
	n.formation.mu.Unlock()
	for addr, other := range met {
		if !slices.Equal(other.Founders, founders) {
			if len(other.Founders) > 0 && len(other.Founders) != len(founders) { // with none, it has yet to meet them all
				n.reportWait(addr, "founders", errors.New("it does not have the same founders: give each the same --initial-cluster"))
			}
			return nil
		}
	}
	return n.found(founders)
}

// reportWait says why a node cannot get on with another, once for each cause.
func (n *Node) reportWait(addr, cause string, err error) {
	f := &n.formation
	if n.joined.Load() || n.ctx.Err() != nil || time.Since(f.began) < knockGrace || f.reported[addr] == cause {
		return
	}
	if f.reported == nil {
		f.reported = map[string]string{}
	}
	f.reported[addr] = cause
	n.config.Logger.Warn("waiting for another node", "peer-addr", addr, "cause", err)
}
