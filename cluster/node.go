// Package cluster is a Holdfast node: it puts the commands of its clients in
// one order with those of every other node, and returns their results.
//
// This package wires the parts together and sees the node through its life:
// forming or joining a cluster, finding the leader, replacing a dead one,
// taking snapshots, leaving. The parts are:
//
//	origin    batches a node's commands, and sends them again to a new leader
//	forward   carries them from a follower to the leader
//	leader    proposes them, answers reads, keeps time and membership
//	replica   the state machine, shared between Raft and readers
//	pubsub    hands what the replica applies to the node's subscribers
//	tracking  knows which of the node's clients cache which keys
//	users     what the node knows of the cluster's users
//	raftfix   hashicorp/raft with its traps defused
//	logstore, snapshots, datadir, disk   what is stored
//	backup, rebuild   a backup's format, and a new cluster from an old one's remains
//	peer, control   links between nodes, and the calls made on them
//	api       what the server knows of a node
//	clock     cluster time
//	beat      when periodic duties run
//	histogram how long things took
//	sleeplock the lock that may be held while waiting
package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"holdfast/cluster/api"
	"holdfast/cluster/control"
	"holdfast/cluster/datadir"
	"holdfast/cluster/logstore"
	"holdfast/cluster/origin"
	"holdfast/cluster/peer"
	"holdfast/cluster/pubsub"
	"holdfast/cluster/replica"
	"holdfast/cluster/snapshots"
	"holdfast/cluster/users"
	"holdfast/core"
	"holdfast/fsm/batch"
)

// ErrRemoved is why a node that has left its cluster no longer serves.
var ErrRemoved = errors.New("this node was removed from its cluster: to rejoin, empty its data folder and start it with --join")

// Config says how a node starts. With none of InitialCluster, Join and Standby,
// a new node forms a cluster of its own, unless an existing one calls it.
type Config struct {
	Name           string // if empty, the stored one, else n1
	Dir            string
	ClientAddr     string        // as advertised
	Entrances      api.Entrances // what Sentinel gives out
	PeerListen     string
	PeerAdvertise  string
	InitialCluster map[string]string // the founders' peer addresses, by name
	Join           []string          // peer addresses of members
	Standby        bool
	Key            *peer.Key // if nil, that of the folder's own secret, which is made if missing

	Host            Host
	Capacity        core.Capacity // of this node
	ElectionTimeout time.Duration
	Logger          hclog.Logger
}

// silence is how long a peer may say nothing before it counts as gone.
func (c Config) silence() time.Duration { return max(time.Second, 4*c.ElectionTimeout) }

// patience is how long commands wait for a leader. Clients time out soon after
// its default; only a raised election timeout raises it.
func (c Config) patience() time.Duration { return max(1500*time.Millisecond, 6*c.ElectionTimeout) }

// A Node is one running member of a cluster, or one that is about to be.
type Node struct {
	config Config
	self   peer.Member
	ctx    context.Context // ends when the node stops serving, with the cause
	stop   context.CancelCauseFunc
	tasks  sync.WaitGroup
	opened []io.Closer // in the order of opening

	dir       *datadir.Dir
	log       *logstore.Store
	snapshots *snapshots.Store
	network   *peer.Network
	replica   *replica.Replica
	origin    *origin.Origin
	hub       *pubsub.Hub
	users     *users.Directory
	audience  audience
	events    events

	formation formation
	callers   callers
	hold      hold
	member    atomic.Pointer[member] // nil until Raft runs
	joined    atomic.Bool            // whether it has seen itself in the configuration
	stopping  atomic.Bool

	savedUsers savedUsers
}

// Open starts a node. Loading its data, and forming or joining a cluster, go on
// in the background; meanwhile commands get api.ErrLoading, unless they wait for Held.
func Open(config Config) (*Node, error) {
	n := &Node{config: config}
	n.ctx, n.stop = context.WithCancelCause(context.Background())
	n.hub, n.audience = pubsub.New(n.Execute), audience{node: n, hurried: map[string]uint64{}}
	n.users = users.New(n.Execute, n.haveAllConfirmUsers)
	n.replica, n.origin = replica.New(n.ctx, &n.audience, n.stop, config.Logger), origin.New(n.fail)
	n.formation.enlisted = make(chan struct{})
	n.hold.begin(config.holdLimit())
	if err := n.open(); err != nil {
		_ = n.Close() // err says more
		return nil, err
	}
	n.tasks.Go(func() {
		if err := n.run(); err != nil {
			n.stop(err)
		}
	})
	return n, nil
}

func (n *Node) open() error {
	listener, err := n.config.Host.Listen("tcp", n.config.PeerListen)
	if err != nil {
		return fmt.Errorf("cannot listen for peers: %w; choose another address with --peer-listen", err)
	}
	key, err := n.openStorage()
	if err != nil {
		_ = listener.Close()
		return err
	}
	n.network = peer.New(peer.Config{
		Self: n.self, Key: key, Listener: listener, Dial: n.config.Host.Dial, HasLeader: n.hasLeader,
		IsRemoved:   func(id peer.ID) bool { return slices.Contains(n.replica.Removed(), string(id)) },
		ToldRemoved: n.noteRemoved, Misdirected: n.noteCall, WrongSecret: n.noteStranger,
	})
	n.opened = append(n.opened, n.network)
	n.network.SetCluster(n.dir.Identity().Cluster)
	n.network.Handle(peer.Gate, serveCalls(control.GateService, gate{n}))
	return n.keepUsers()
}

func (n *Node) openStorage() (_ *peer.Key, err error) {
	storage := n.config.Host.Storage
	if n.dir, err = datadir.Open(storage.FS, n.config.Dir, n.config.Name); err != nil {
		return nil, err
	}
	n.opened = append(n.opened, n.dir)
	identity := n.dir.Identity()
	n.self = peer.Member{ID: peer.NewID(identity.Name, identity.Instance), PeerAddr: n.config.PeerAdvertise, ClientAddr: n.config.ClientAddr}
	n.audience.self = batch.Origin{Member: string(n.self.ID), Boot: identity.Boots}
	if identity.Removed {
		return nil, ErrRemoved
	}
	if marked, err := n.dir.IsSecondCluster(); err != nil {
		return nil, err
	} else if marked && wasFounded(identity.Cluster) {
		return nil, n.errSecondCluster()
	}
	if _, listed := n.config.InitialCluster[identity.Name]; !listed && len(n.config.InitialCluster) > 0 && identity.Cluster == "" {
		return nil, fmt.Errorf("--initial-cluster does not list this node, %s: check --id, or use --join to add a node later", identity.Name)
	}
	if n.log, err = logstore.Open(storage, n.dir.Path(), logstore.Options{Logger: n.config.Logger, Fatal: n.stop}); err != nil {
		return nil, err
	}
	n.opened = append(n.opened, n.log)
	if n.snapshots, err = snapshots.Open(storage.FS, n.dir.Path(), n.config.Logger); err != nil {
		return nil, err
	}
	if n.config.Key != nil {
		return n.config.Key, nil
	}
	secret, err := n.dir.Secret()
	if err != nil {
		return nil, err
	}
	return peer.NewKey(secret)
}

func (n *Node) run() error {
	if err := n.findCluster(); err != nil {
		return err
	}
	if err := n.takeOverRebuilt(); err != nil {
		return err
	}
	m, err := n.startMember()
	if err != nil {
		return err
	}
	n.member.Store(m)
	m.run()
	return nil
}

// Execute runs a request in the cluster's order.
func (n *Node) Execute(request api.Request) (api.Result, error) {
	if n.loading() {
		return api.Result{}, api.ErrLoading
	}
	return n.origin.Execute(request)
}

func (n *Node) loading() bool { return !n.joined.Load() || n.replica.Restoring() }

// Done is closed when the node can no longer serve.
func (n *Node) Done() <-chan struct{} { return n.ctx.Done() }

// Err says why Done is closed: ErrRemoved, api.ErrStopping after Close, or a fault.
func (n *Node) Err() error { return context.Cause(n.ctx) }

// fail stops the node. If its folder must never serve again, the folder records that.
func (n *Node) fail(cause error) {
	if n.ctx.Err() == nil && (errors.Is(cause, ErrRemoved) || errors.Is(cause, origin.ErrForgetful)) {
		cause = errors.Join(cause, n.dir.Update(func(identity *datadir.Identity) { identity.Removed = true }))
	}
	n.stop(cause)
}

func (n *Node) hasLeader() bool {
	m := n.member.Load()
	return m != nil && m.servedBy.Load() != nil
}

func (n *Node) noteRemoved() { n.fail(ErrRemoved) }

// flushLimit is how long a node that stops tries to return what its last clients left behind.
const flushLimit = time.Second

// Close stops the node. Commands still under way get an error.
func (n *Node) Close() error {
	ctx, cancel := context.WithTimeout(n.ctx, flushLimit)
	defer cancel()
	n.origin.Flush(ctx)
	n.stop(api.ErrStopping)
	n.tasks.Wait()
	n.hold.end()
	n.origin.Close()
	n.hub.Close()
	var errs []error
	if m := n.member.Load(); m != nil {
		errs = append(errs, m.raft.Close())
	}
	for _, part := range slices.Backward(n.opened) {
		errs = append(errs, part.Close())
	}
	return errors.Join(errs...)
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
