package cluster

import (
	"context"
	"sync"

	"holdfast/cluster/api"
	"holdfast/cluster/control"
	"holdfast/core/acl"
)

// Users returns what the node knows of the cluster's users.
func (n *Node) Users() api.Users { return n.users }

func (a *audience) LearnUsers(table *acl.Table) { a.node.users.Learn(table) }

// haveOthersConfirmUsers does not insist. A member that it misses cannot run a
// command on the data under old rights, since the state machine checks those.
func (n *Node) haveOthersConfirmUsers() {
	m, err := n.admitted()
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(n.ctx, n.config.silence())
	defer cancel()
	var calls sync.WaitGroup
	for _, other := range m.roster().All() {
		if other.ID != n.self.ID && !m.peers.Health(other.ID).Dead() {
			calls.Go(func() { _, _ = control.Call(ctx, m.peers, other, control.ConfirmUsers, control.None{}) })
		}
	}
	calls.Wait()
}

func (s service) ConfirmUsers(_ control.None, _ *control.None) error {
	_, err := s.member.users.Confirm()
	return err
}
