package control

import (
	"holdfast/cluster/api"
	"holdfast/cluster/peer"
)

// Direct asks for the node to which Sentinel sends clients. A follower passes
// the call on to its leader if the request is true.
const Direct Method[bool, api.Directory] = MemberService + ".Direct"

// ListReplica tells a member that Sentinel gives it out as a replica, unless it is the named one.
const ListReplica Method[None, None] = MemberService + ".ListReplica"

// A Naming is a leader's decision to have clients sent to itself. A term has
// one at most, and that of the latest term counts.
type Naming struct {
	ID   peer.ID
	Term uint64
}

// Service is the part of a Report that says how the member serves clients.
type Service struct {
	Entrances api.Entrances
	Loading   bool
	ServedBy  peer.ID // the leader with which it has a session, if any
	Naming    Naming  // the latest that it knows of
}
