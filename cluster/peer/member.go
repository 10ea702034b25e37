package peer

import (
	"strings"

	"github.com/hashicorp/raft"
)

// An ID is a node's name joined to the random instance id of its data folder.
// A node that lost its folder so returns as a stranger, and cannot vote as the
// self that it has forgotten.
type ID string

// NewID joins a name and an instance id.
func NewID(name, instance string) ID { return ID(name + "/" + instance) }

// Name returns the part that operators use.
func (id ID) Name() string {
	name, _, _ := strings.Cut(string(id), "/")
	return name
}

// A Member is a node and its addresses. Host names are resolved at each dial.
type Member struct {
	ID         ID
	PeerAddr   string
	ClientAddr string
}

// Address packs a member into the one address that Raft keeps for it. Raft
// tells candidates apart by address, so it has to include the id.
func (m Member) Address() raft.ServerAddress {
	return raft.ServerAddress(string(m.ID) + " " + m.PeerAddr + " " + m.ClientAddr)
}

// Voter returns m as a voting server of a Raft configuration.
func (m Member) Voter() raft.Server {
	return raft.Server{Suffrage: raft.Voter, ID: raft.ServerID(m.ID), Address: m.Address()}
}

// Parse is the inverse of Member.Address.
func Parse(address raft.ServerAddress) Member {
	id, addrs, _ := strings.Cut(string(address), " ")
	peerAddr, clientAddr, _ := strings.Cut(addrs, " ")
	return Member{ID: ID(id), PeerAddr: peerAddr, ClientAddr: clientAddr}
}

// A Roster is the members of one Raft configuration.
type Roster struct {
	Voters   []Member
	Learners []Member
}

// RosterOf returns the latest configuration of r, committed or not.
func RosterOf(r *raft.Raft) Roster {
	var roster Roster
	for _, server := range r.GetConfiguration().Configuration().Servers {
		if server.Suffrage == raft.Voter {
			roster.Voters = append(roster.Voters, Parse(server.Address))
		} else {
			roster.Learners = append(roster.Learners, Parse(server.Address))
		}
	}
	return roster
}

// All returns the voters, then the learners.
func (r Roster) All() []Member { return append(r.Voters[:len(r.Voters):len(r.Voters)], r.Learners...) }

// Majority returns how many voters make one.
func (r Roster) Majority() int { return len(r.Voters)/2 + 1 }

// IsVoter reports whether id has a vote.
func (r Roster) IsVoter(id ID) bool {
	for _, m := range r.Voters {
		if m.ID == id {
			return true
		}
	}
	return false
}

// Named returns the member of that name.
func (r Roster) Named(name string) (Member, bool) {
	for _, m := range r.All() {
		if m.ID.Name() == name {
			return m, true
		}
	}
	return Member{}, false
}

// Find returns the member with that id.
func (r Roster) Find(id ID) (Member, bool) {
	m, named := r.Named(id.Name())
	return m, named && m.ID == id
}

// Has reports whether id is a member.
func (r Roster) Has(id ID) bool {
	_, found := r.Find(id)
	return found
}
