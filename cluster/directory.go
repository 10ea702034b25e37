package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"holdfast/cluster/api"
	"holdfast/cluster/control"
	"holdfast/cluster/peer"
)

// Sentinel sends all clients to one node, the named one. The leader judges
// whether that node still serves, since it reaches every node that does, and
// names itself if not. The decision travels with the probes and stays out of
// the log: any node takes any command, so only stability depends on it.

// directoryPause is the time between two tries while the cluster is settling.
const directoryPause = 10 * time.Millisecond

var errNoWay = errors.New("no member in reach is in touch with a leader")

// naming holds the latest decision that a member knows of.
type naming struct {
	mu     sync.Mutex
	latest control.Naming

	listedAsReplica atomic.Bool // since this member started
}

func (m *member) latestNaming() control.Naming {
	m.naming.mu.Lock()
	defer m.naming.mu.Unlock()
	return m.naming.latest
}

// learnNaming reports whether the decision is news.
func (m *member) learnNaming(heard control.Naming) bool {
	m.naming.mu.Lock()
	defer m.naming.mu.Unlock()
	if heard.Term <= m.naming.latest.Term {
		return false
	}
	m.naming.latest = heard
	return true
}

func (m *member) describeService() control.Service {
	s := control.Service{Entrances: m.config.Entrances, Loading: m.loading(), Naming: m.latestNaming()}
	if leader := m.servedBy.Load(); leader != nil {
		s.ServedBy = leader.ID
	}
	return s
}

// Directory returns the node to which Sentinel sends clients, which was seen to
// serve after the call began. It waits out an election, and fails if this node
// knows of none that serves.
func (n *Node) Directory(ctx context.Context) (api.Directory, error) {
	m := n.member.Load()
	if m == nil {
		return api.Directory{}, api.ErrLoading
	}
	ctx, cancel := context.WithTimeout(ctx, m.config.silence()+m.config.patience())
	defer cancel()
	for {
		directory, err := m.askForDirectory(ctx)
		if err == nil {
			return directory, nil
		}
		if errors.Is(err, errNoWay) {
			if err := m.read(); err != nil {
				return api.Directory{}, err
			}
		}
		if !sleep(ctx, directoryPause) {
			return api.Directory{}, api.ErrTryAgain
		}
	}
}

// ListReplicas tells the members that a client is about to be given them as replicas.
func (n *Node) ListReplicas() { n.callAll(control.ListReplica) }

func (s service) ListReplica(control.None, *control.None) error {
	s.member.naming.listedAsReplica.Store(true)
	return nil
}

// ReplicaOf returns the client address of the node that Sentinel names, or "" if
// that is this one or no client has asked Sentinel for the replicas.
func (n *Node) ReplicaOf(ctx context.Context) string {
	m, err := n.admitted()
	if err != nil || !m.naming.listedAsReplica.Load() {
		return ""
	}
	// A client that Sentinel has just sent here is ahead of the next probe.
	if leader := m.servedBy.Load(); leader != nil && leader.ID != m.self.ID {
		health := m.peers.Poll(ctx, []peer.Member{*leader}, m.config.ElectionTimeout)[leader.ID]
		m.learnNaming(health.Service.Naming)
	}
	if named, found := m.roster().Find(m.latestNaming().ID); found && named.ID != m.self.ID {
		return named.ClientAddr
	}
	return ""
}

// askForDirectory asks the leader, or else a member that is in touch with one.
func (m *member) askForDirectory(ctx context.Context) (api.Directory, error) {
	if leader := m.servedBy.Load(); leader != nil {
		return m.askLeaderForDirectory(ctx, *leader)
	}
	if relay, found := m.relay(); found {
		return control.Call(ctx, m.peers, relay, control.Direct, true)
	}
	return api.Directory{}, errNoWay
}

// relay returns another member that is in reach, and follows a leader.
func (m *member) relay() (_ peer.Member, found bool) {
	for _, other := range m.roster().All() {
		health := m.peers.Health(other.ID)
		fresh := health.Failures == 0 && time.Since(health.HeardAt) < 2*m.config.ElectionTimeout
		follows := health.Service.ServedBy != "" && health.Service.ServedBy != other.ID // a leader that this node has lost may be frozen
		if other.ID != m.self.ID && fresh && follows {
			return other, true
		}
	}
	return peer.Member{}, false
}

// Isolated reports whether Directory is bound to fail: the node has stopped waiting
// for a leader, and reaches no member that has one. It never waits.
func (n *Node) Isolated() bool {
	m := n.member.Load()
	if n.Held() != nil || n.joined.Load() && n.origin.Refusal() == nil {
		return false
	}
	if m == nil {
		return true
	}
	_, found := m.relay()
	return !found
}

// askLeaderForDirectory waits for a frozen leader only until it is replaced.
func (m *member) askLeaderForDirectory(ctx context.Context, leader peer.Member) (api.Directory, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go m.cancelWhenReplaced(ctx, cancel, leader.ID)
	return control.Call(ctx, m.peers, leader, control.Direct, false)
}

func (s service) Direct(mayPassOn bool, directory *api.Directory) (err error) {
	m := s.member
	switch leader := m.servedBy.Load(); {
	case leader != nil && leader.ID == m.self.ID:
		*directory, err = m.direct()
	case leader != nil && mayPassOn:
		*directory, err = m.askLeaderForDirectory(m.ctx, *leader)
	default:
		err = control.ErrNotLeading
	}
	return err
}

// direct is the leader's part.
func (m *member) direct() (api.Directory, error) {
	term, named := m.raft.CurrentTerm(), m.latestNaming()
	health, serves := m.awaitService(named.ID)
	if !serves { // another member may know of a later decision
		others := slices.DeleteFunc(m.roster().All(), func(o peer.Member) bool { return o.ID == named.ID || m.gone(o.ID) })
		m.peers.Poll(m.ctx, others, m.config.ElectionTimeout)
	}
	// A leader that is cut off finds all others gone, and must not act on that.
	if err := m.read(); err != nil {
		return api.Directory{}, err
	}
	if !m.seat.Serving() || m.raft.CurrentTerm() != term || m.latestNaming() != named {
		return api.Directory{}, control.ErrNotLeading
	}
	if !serves {
		if m.stopping.Load() {
			return api.Directory{}, api.ErrStopping
		}
		named, health.Service = control.Naming{ID: m.self.ID, Term: term}, m.describeService()
		if m.learnNaming(named) {
			m.config.Logger.Info("Sentinel sends clients to this node from now on")
		}
	}
	return api.Directory{
		Named: api.Listing{ID: named.ID.Name(), Entrances: health.Service.Entrances, Reachable: true, Serving: true},
		Epoch: named.Term, Members: m.listings(),
	}, nil
}

// awaitService reports whether a member serves through this leader. One that is
// slow, or has yet to find the leader, gets as long as a peer may be silent.
func (m *member) awaitService(id peer.ID) (control.Health, bool) {
	for began := time.Now(); ; {
		other, found := m.roster().Find(id)
		if !found {
			return control.Health{}, false
		}
		health, answered := m.peers.Poll(m.ctx, []peer.Member{other}, m.config.ElectionTimeout)[id]
		switch {
		case health.Stopping || health.Service.Loading:
			return health, false
		case health.Service.ServedBy == m.self.ID:
			return health, true
		case !answered:
			m.peers.Suspect(id)
		}
		if m.gone(id) || time.Since(began) > m.config.silence() || !sleep(m.ctx, directoryPause) {
			return health, false
		}
	}
}

// gone reports whether another member is dead, or has been silent for too long.
func (m *member) gone(id peer.ID) bool {
	health := m.peers.Health(id)
	return id != m.self.ID && (health.Dead() || time.Since(health.HeardAt) > m.config.silence())
}

func (m *member) listings() []api.Listing {
	var listings []api.Listing
	for _, other := range m.roster().All() {
		health, reachable := m.peers.Health(other.ID), !m.gone(other.ID)
		if other.ID == m.self.ID {
			health.Service, health.Stopping = m.describeService(), m.stopping.Load()
		}
		listings = append(listings, api.Listing{
			ID: other.ID.Name(), Entrances: health.Service.Entrances,
			Reachable: reachable, Serving: reachable && !health.Service.Loading && !health.Stopping,
		})
	}
	slices.SortFunc(listings, func(a, b api.Listing) int { return cmp.Compare(a.ID, b.ID) })
	return listings
}
