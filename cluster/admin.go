package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"holdfast/cluster/api"
	"holdfast/cluster/control"
	"holdfast/cluster/datadir"
	"holdfast/cluster/peer"
)

// Join makes the node at peerAddr a learner. It gets its vote when it has caught up.
func (n *Node) Join(ctx context.Context, name, peerAddr string) error {
	m, err := n.admitted()
	if err != nil {
		return err
	}
	if err := datadir.CheckName(name); err != nil {
		return err
	}
	peerAddr = strings.TrimSpace(peerAddr)
	if _, _, err := net.SplitHostPort(peerAddr); err != nil || len(strings.Fields(peerAddr)) != 1 {
		return fmt.Errorf("%.100q is not a peer address: give host:port", peerAddr)
	}
	_, err = askLeader(ctx, m, control.Admit, control.Applicant{Name: name, PeerAddr: peerAddr}, api.ErrUncertain)
	return err
}

// Leave removes a member, or this node if name is empty.
func (n *Node) Leave(ctx context.Context, name string) error {
	m, err := n.admitted()
	if err != nil {
		return err
	}
	id := n.self.ID
	if name != "" {
		if id, err = m.resolve(ctx, name, anyMember); err != nil {
			return err
		}
	}
	_, err = askLeader(ctx, m, control.Remove, id, api.ErrUncertain)
	if id == n.self.ID && errors.Is(n.Err(), ErrRemoved) {
		return nil // the news overtook the answer
	}
	return err
}

// Transfer returns once the named member leads, or any other if name is empty.
func (n *Node) Transfer(ctx context.Context, name string) error {
	m, err := n.admitted()
	if err != nil {
		return err
	}
	var heir peer.ID
	if name != "" {
		if heir, err = m.resolve(ctx, name, m.canLead); err != nil {
			return err
		}
	}
	old, err := askLeader(ctx, m, control.HandOver, heir, api.ErrUncertain)
	if err != nil || old == heir {
		return err
	}
	switch successor, err := m.awaitLeader(ctx, old); {
	case err != nil:
		return fmt.Errorf("%s gave up leadership, and no other member has taken it", old.Name())
	case heir != "" && successor.ID != heir:
		return fmt.Errorf("%s was elected instead of %s", successor.ID.Name(), name)
	}
	return nil
}

// HandOver prepares the node to stop: if it leads, and another voter can, it
// returns once that one does. The node goes on serving.
func (n *Node) HandOver(ctx context.Context) error {
	n.stopping.Store(true)
	m := n.member.Load()
	if m == nil || len(m.roster().Voters) < 2 {
		return nil
	}
	_, err := control.Call(ctx, m.peers, n.self, control.HandOver, "")
	if errors.Is(err, control.ErrNotLeading) {
		return nil
	}
	if err == nil {
		_, err = m.awaitLeader(ctx, n.self.ID) // its vote may be needed
	}
	return err
}

// Snapshot takes a snapshot of this node, and drops nearly all of its log.
func (n *Node) Snapshot(ctx context.Context) error {
	const trailingEntries = 64
	m, err := n.admitted()
	if err != nil {
		return err
	}
	return m.compact(ctx, trailingEntries)
}

func (n *Node) admitted() (*member, error) {
	if !n.joined.Load() {
		return nil, api.ErrLoading
	}
	return n.member.Load(), nil
}

// resolve finds a member by name. It asks the leader, since this node's own
// configuration may lag. A node that was started a moment ago gets as long to join,
// and to become fit, as it holds its own clients; the leader then judges its fitness.
func (m *member) resolve(ctx context.Context, name string, fit fitness) (peer.ID, error) {
	for giveUpAt := time.Now().Add(m.config.holdLimit()); ; {
		roster, err := askLeader(ctx, m, control.Roster, control.None{}, api.ErrTryAgain)
		if err != nil {
			return "", err
		}
		named, found := roster.Named(name)
		switch late := time.Now().After(giveUpAt); {
		case found && (late || fit(ctx, named, roster)):
			return named.ID, nil
		case late:
			return "", fmt.Errorf("no member is called %.100q: RAFT NODES lists them", name)
		case !sleep(ctx, m.pulse()):
			return "", api.ErrTryAgain
		}
	}
}

// A fitness reports whether a member is ready for what is to be done with it.
type fitness func(context.Context, peer.Member, peer.Roster) bool

func anyMember(context.Context, peer.Member, peer.Roster) bool { return true }

func (m *member) canLead(ctx context.Context, other peer.Member, roster peer.Roster) bool {
	health := m.peers.Poll(ctx, []peer.Member{other}, m.config.ElectionTimeout)[other.ID]
	return roster.IsVoter(other.ID) && health.Service.ServedBy != ""
}

// awaitLeader returns the leader once this node has a session with one other than except.
func (m *member) awaitLeader(ctx context.Context, except peer.ID) (peer.Member, error) {
	ctx, cancel := context.WithTimeout(ctx, m.config.patience())
	defer cancel()
	for m.ctx.Err() == nil {
		if leader := m.servedBy.Load(); leader != nil && leader.ID != except {
			return *leader, nil
		}
		if !sleep(ctx, time.Millisecond) {
			return peer.Member{}, api.ErrTryAgain
		}
	}
	return peer.Member{}, api.ErrStopping
}

// askLeader makes a call on the leader, and on the next if that one is lost.
// It returns unanswered if the call was sent and no leader answered it.
func askLeader[Request, Response any](ctx context.Context, m *member, method control.Method[Request, Response], request Request, unanswered error) (Response, error) {
	var response Response
	var giveUpAt time.Time
	leader, err := m.awaitLeader(ctx, "")
	if err != nil {
		return response, err
	}
	for err == nil {
		response, err = control.Call(ctx, m.peers, leader, method, request)
		if err == nil || control.Refused(err) && !errors.Is(err, control.ErrNotLeading) {
			return response, err
		}
		if giveUpAt.IsZero() {
			giveUpAt = time.Now().Add(m.config.patience())
		}
		if time.Now().After(giveUpAt) || !sleep(ctx, 5*time.Millisecond) {
			break
		}
		leader, err = m.awaitLeader(ctx, "")
	}
	return response, unanswered
}
