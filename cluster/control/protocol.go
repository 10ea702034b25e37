// Package control is how nodes ask each other things outside Raft: how they
// are, what time they have, and the steps of administration. It runs net/rpc
// over peer links.
package control

import (
	"context"
	"errors"
	"net/rpc"

	"holdfast/cluster/clock"
	"holdfast/cluster/peer"
	"holdfast/core"
)

// A Method names a call together with the types that it takes and gives.
type Method[Request, Response any] string

// None stands for no request, or no response.
type None struct{}

// Names under which a node registers its services.
const (
	GateService   = "Gate"
	MemberService = "Member"
)

// The calls of the Gate channel.
const (
	// Introduce asks a node who it is.
	Introduce Method[None, Introduction] = GateService + ".Introduce"
	// Enlist tells a node that has no cluster to which one it now belongs.
	Enlist Method[Invitation, None] = GateService + ".Enlist"
	// Apply asks any member to have the caller admitted.
	Apply Method[Applicant, None] = GateService + ".Apply"
)

// The calls of the Control channel that any member answers.
const (
	// Probe asks for a Report on behalf of the given member.
	Probe Method[peer.ID, Report] = MemberService + ".Probe"
	// Digest asks for the hash of the state at a marked index.
	Digest Method[uint64, string] = MemberService + ".Digest"
	// ConfirmUsers has the member bring its knowledge of the users up to date, on its disk too.
	ConfirmUsers Method[None, None] = MemberService + ".ConfirmUsers"
)

// The calls of the Control channel that only the leader answers. Each may be
// repeated.
const (
	Roster   Method[None, peer.Roster] = MemberService + ".Roster"
	Admit    Method[Applicant, None]   = MemberService + ".Admit"
	Remove   Method[peer.ID, None]     = MemberService + ".Remove"
	HandOver Method[peer.ID, peer.ID]  = MemberService + ".HandOver" // to any voter, if the id is empty; returns who led
	Tick     Method[None, uint64]      = MemberService + ".Tick"     // logs the time, and returns the entry's index
	Mark     Method[None, uint64]      = MemberService + ".Mark"     // likewise, and members keep their state there for Digest
)

// The refusals that callers act on. Only an error's text crosses a link, and
// errors.Is recognises these by that.
const (
	ErrNotLeading rpc.ServerError = "the node is not the leader"
	ErrNameTaken  rpc.ServerError = "a running member already has that name: give the new node another --id"
	ErrNoDigest   rpc.ServerError = "it is still catching up, or short of memory"
)

// An Invitation is what a leader tells a node that it is about to add.
type Invitation struct {
	Cluster  string
	Contacts []string // the members' peer addresses
}

// An Introduction is what a node tells any holder of the secret.
type Introduction struct {
	Self    peer.Member
	Cluster string // empty if it has none yet
	// Founders is the first configuration of its cluster if it is a founder, or
	// the one it is ready to found a cluster with.
	Founders []string
	Contacts []string // the peer addresses at which it reaches other members
	Capacity core.Capacity
}

// An Applicant is a node that is to become a member.
type Applicant struct {
	Name     string
	PeerAddr string
}

// A Report is a member's account of itself.
type Report struct {
	Self       peer.Member
	Term       uint64
	Reigning   bool // it leads, and its clock is the cluster's
	Stalled    bool // its disk hangs
	Stopping   bool // it is about to stop
	Replaying  bool // it has much of its log still to apply
	LostLeader bool // it finds its leader dead, or has had none since it started
	LastIndex  uint64
	LastTerm   uint64
	Clock      clock.Reading
	WallUs     int64
	Capacity   core.Capacity
	// CallerAddr is the address at which it reaches the member that asked.
	CallerAddr string
	Service    Service
}

// Refused reports whether err is the other node's answer, and not a failure to
// get one.
func Refused(err error) bool {
	_, answered := errors.AsType[rpc.ServerError](err)
	return answered
}

// Invoke makes a call on an open client.
func Invoke[Request, Response any](ctx context.Context, client *rpc.Client, method Method[Request, Response], request Request) (Response, error) {
	var response, none Response
	call := client.Go(string(method), request, &response, make(chan *rpc.Call, 1))
	select {
	case <-call.Done:
		return response, call.Error
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// Visit opens a Gate link to whichever node is at addr, and has it introduce
// itself. The caller closes the client.
func Visit(ctx context.Context, network *peer.Network, addr string) (*rpc.Client, Introduction, error) {
	conn, err := network.Knock(ctx, addr)
	if err != nil {
		return nil, Introduction{}, err
	}
	client := rpc.NewClient(conn)
	introduction, err := Invoke(ctx, client, Introduce, None{})
	if err != nil {
		_ = client.Close()
		return nil, Introduction{}, err
	}
	return client, introduction, nil
}
