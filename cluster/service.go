package cluster

import (
	"context"
	"net"
	"net/rpc"

	"holdfast/cluster/control"
	"holdfast/cluster/leader"
	"holdfast/cluster/peer"
	"holdfast/fsm"
)

// serveCalls serves the calls that package control declares.
func serveCalls[S gate | service](name string, receiver S) peer.Handler {
	server := rpc.NewServer()
	if err := server.RegisterName(name, receiver); err != nil {
		panic(err) // depends on the receiver's type alone
	}
	return func(conn net.Conn, _ peer.ID) { server.ServeConn(conn) }
}

// gate answers the calls of the Gate channel.
type gate struct{ node *Node }

func (g gate) Introduce(_ control.None, introduction *control.Introduction) error {
	*introduction = g.node.introduction()
	return nil
}

func (g gate) Enlist(invitation control.Invitation, _ *control.None) error {
	return g.node.enlist(invitation.Cluster, nil, invitation.Contacts)
}

func (g gate) Apply(applicant control.Applicant, _ *control.None) error {
	return g.node.Join(g.node.ctx, applicant.Name, applicant.PeerAddr)
}

// service answers the calls of the Control channel.
type service struct{ member *member }

// replayingEntries is far more than a member that keeps up has stored and not applied.
const replayingEntries = 64

func (s service) Probe(caller peer.ID, report *control.Report) error {
	m := s.member
	*report = control.Report{
		Self: m.self, Term: m.raft.CurrentTerm(), Reigning: m.seat.Serving(),
		Stalled: m.raft.Stalled(), Stopping: m.stopping.Load(), LostLeader: m.lostLeader(),
		Clock: m.clock.Read(), WallUs: m.config.Host.WallTime().UnixMicro(), CallerAddr: m.network.WorkingAddr(caller),
		Capacity: m.config.Capacity,
		Service:  m.describeService(),
	}
	report.LastIndex, report.LastTerm = m.raft.LastEntry()
	report.Replaying = report.LastIndex > m.replica.Progress().Applied.Index+replayingEntries
	return nil
}

func (s service) Digest(index uint64, digest *string) (err error) {
	ctx, cancel := context.WithTimeout(s.member.ctx, 10*s.member.config.silence())
	defer cancel()
	if *digest, err = s.member.replica.Digest(ctx, index); err != nil {
		return control.ErrNoDigest
	}
	return nil
}

func (s service) Roster(_ control.None, roster *peer.Roster) error {
	return s.reigning(func(r *leader.Reign) (err error) {
		*roster, err = r.Roster()
		return err
	})
}

func (s service) Tick(_ control.None, index *uint64) error { return s.log(fsm.OpTick, index) }
func (s service) Mark(_ control.None, index *uint64) error { return s.log(fsm.OpMark, index) }

func (s service) log(op fsm.Op, index *uint64) error {
	return s.reigning(func(r *leader.Reign) (err error) {
		*index, err = r.Log(op)
		return err
	})
}

func (s service) Admit(applicant control.Applicant, _ *control.None) error {
	return s.reigning(func(r *leader.Reign) error { return r.Admit(applicant) })
}

func (s service) Remove(id peer.ID, _ *control.None) error {
	return s.reigning(func(r *leader.Reign) error { return r.Remove(id) })
}

func (s service) HandOver(to peer.ID, from *peer.ID) error {
	*from = s.member.self.ID
	return s.reigning(func(r *leader.Reign) error { return r.HandOver(to) })
}

func (s service) reigning(act func(*leader.Reign) error) error {
	r, err := s.member.seat.Reign(s.member.ctx)
	if err != nil {
		return control.ErrNotLeading
	}
	if err = act(r); err != nil && r.Over() {
		return control.ErrNotLeading
	}
	return err
}
