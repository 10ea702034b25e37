package cluster

import (
	"context"
	"fmt"
	"sync"

	"holdfast/cluster/api"
	"holdfast/cluster/control"
	"holdfast/cluster/datadir"
	"holdfast/cluster/disk"
	"holdfast/cluster/sleeplock"
	"holdfast/core/acl"
)

// Users returns what the node knows of the cluster's users.
func (n *Node) Users() api.Users { return n.users }

func (a *audience) LearnUsers(table *acl.Table) { a.node.users.Learn(table) }

// savedUsers says how far the users in the data folder have come.
type savedUsers struct {
	mu      sleeplock.Mutex // held while saving
	version uint64
}

// keepUsers starts from the users in the data folder, and keeps those up to date.
func (n *Node) keepUsers() error {
	encoded, err := n.dir.Users()
	if err != nil {
		return err
	}
	if encoded != nil {
		table, err := acl.Initial.Decode(encoded)
		if err != nil {
			return disk.Damaged(n.dir.Path(), "%s is malformed", datadir.UsersFile)
		}
		n.users.Learn(table)
		n.savedUsers.version = table.Version()
	}
	changed := make(chan struct{}, 1)
	n.users.Watch(func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	n.tasks.Go(func() {
		for {
			select {
			case <-changed:
				n.saveUsers()
			case <-n.ctx.Done():
				return
			}
		}
	})
	return nil
}

func (n *Node) saveUsers() {
	n.savedUsers.mu.Lock()
	defer n.savedUsers.mu.Unlock()
	if table := n.users.Known(); table.Version() > n.savedUsers.version {
		if err := n.dir.SaveUsers(table.Encode(0)); err != nil {
			n.stop(fmt.Errorf("cannot save the users: %w", err))
		}
		n.savedUsers.version = table.Version()
	}
}

// confirmUsersOnce spares the node's first PING that trip, in which it could meet an election.
func (n *Node) confirmUsersOnce() {
	if !n.users.Confirmed() {
		_, _ = n.users.Confirm() // else the next session does, or the next command
	}
}

// haveAllConfirmUsers does not insist. A member that it misses cannot run a
// command on the data under old rights, since the state machine checks those.
func (n *Node) haveAllConfirmUsers() { n.callAll(control.ConfirmUsers) }

// callAll makes a call on each member that is not dead, and ignores the outcomes.
func (n *Node) callAll(method control.Method[control.None, control.None]) {
	m, err := n.admitted()
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(n.ctx, n.config.silence())
	defer cancel()
	var calls sync.WaitGroup
	for _, other := range m.roster().All() {
		if !m.peers.Health(other.ID).Dead() {
			calls.Go(func() { _, _ = control.Call(ctx, m.peers, other, method, control.None{}) })
		}
	}
	calls.Wait()
}

func (s service) ConfirmUsers(_ control.None, _ *control.None) error {
	_, err := s.member.users.Confirm()
	s.member.saveUsers()
	return err
}
