package cluster

import (
	"slices"

	"holdfast/cluster/beat"
)

// seekMovedMembers pays visits while there is no leader, since a visit tells each
// end where the other is. If every member has moved, the flags have the only true
// addresses. If this one has, it must be led to members that joined while it was away.
func (m *member) seekMovedMembers() {
	for sleep(m.ctx, beat.Until(m.config.silence()/2)) {
		if _, known := m.leader(); !known {
			reached := m.contacts()
			named := m.visitMembers(append(m.seeds(), reached...))
			m.visitMembers(slices.DeleteFunc(named, func(addr string) bool { return slices.Contains(reached, addr) }))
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

// visitMembers returns the contacts of the members that it meets.
func (m *member) visitMembers(addrs []string) (contacts []string) {
	for _, v := range m.visitAll(addrs) {
		if v.Cluster == m.dir.Identity().Cluster {
			contacts = append(contacts, v.Contacts...)
		}
	}
	return contacts
}
