package cluster

import (
	"context"
	"slices"
	"sync"

	"holdfast/cluster/beat"
	"holdfast/cluster/control"
)

// seekMovedMembers pays visits while there is no leader, since a visit tells each
// end where the other is. If every member has moved, the flags have the only true
// addresses. If this one has, it must be led to members that joined while it was away.
func (m *member) seekMovedMembers() {
	for sleep(m.ctx, beat.Until(m.config.silence()/2)) {
		if _, known := m.leader(); !known {
			reached := m.contacts()
			named := m.visitAll(append(m.seeds(), reached...))
			m.visitAll(slices.DeleteFunc(named, func(addr string) bool { return slices.Contains(reached, addr) }))
		}
	}
}

// contacts returns the addresses at which other members last answered.
func (m *member) contacts() (addrs []string) {
	for _, other := range m.roster().All() {
		if addr := m.network.WorkingAddr(other.ID); addr != "" {
			addrs = append(addrs, addr)
		}
	}
	return addrs
}

// visitAll returns the contacts of the members that it meets.
func (m *member) visitAll(addrs []string) (contacts []string) {
	ctx, cancel := context.WithTimeout(m.ctx, m.config.silence())
	defer cancel()
	slices.Sort(addrs)
	addrs = slices.Compact(addrs)
	named := make([][]string, len(addrs))
	var visits sync.WaitGroup
	for i, addr := range addrs {
		visits.Go(func() {
			gate, other, err := control.Visit(ctx, m.network, addr)
			if err != nil {
				return
			}
			_ = gate.Close()
			if other.Cluster == m.dir.Identity().Cluster {
				named[i] = other.Contacts
			}
		})
	}
	visits.Wait()
	return slices.Concat(named...)
}
