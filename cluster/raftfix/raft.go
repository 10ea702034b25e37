package raftfix

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

// Config is what a Raft node is made of.
type Config struct {
	ID raft.ServerID
	// ElectionTimeout is how long a leader may be silent, or out of touch with a majority.
	ElectionTimeout time.Duration

	FSM       raft.BatchingFSM
	Logs      raft.LogStore
	Stable    raft.StableStore
	Snapshots raft.SnapshotStore
	// Stream's Addr is this node's address. It is closed with the node, or when Start fails.
	Stream raft.StreamLayer

	// Founders, if set, is the first configuration of a node that has neither log nor snapshot.
	Founders []raft.Server
	Logger   hclog.Logger // may be nil
	// AppendEntries, if set, lowers maxAppendEntries for a node with little memory.
	AppendEntries int
}

// maxAppendEntries sets how many entries a follower far behind gets per sync.
// Raft allocates that many pointers for every append, and loads that many
// entries whatever their size.
const maxAppendEntries = 128

func (c Config) appendEntries() int {
	return min(cmp.Or(c.AppendEntries, maxAppendEntries), maxAppendEntries)
}

func (c Config) raftConfig() *raft.Config {
	return &raft.Config{
		ProtocolVersion:  raft.ProtocolVersionMax,
		LocalID:          c.ID,
		HeartbeatTimeout: c.ElectionTimeout,
		ElectionTimeout:  c.ElectionTimeout,
		// The longest that Raft allows. Reads do not rely on the lease.
		LeaderLeaseTimeout: c.ElectionTimeout,
		// An idle leader sends an empty append this often. See idle.go.
		CommitTimeout:    c.ElectionTimeout,
		MaxAppendEntries: c.appendEntries(),
		BatchApplyCh:     true,
		// Snapshots are taken by Compact alone.
		SnapshotInterval:  24 * time.Hour,
		SnapshotThreshold: math.MaxUint64,
		TrailingLogs:      math.MaxUint64,
		NoLegacyTelemetry: true,
		Logger:            quietLogger{c.Logger},
	}
}

// callTimeout limits a dial, a heartbeat and a vote.
func (c Config) callTimeout() time.Duration { return max(2*c.ElectionTimeout, 500*time.Millisecond) }

// silence is how long a peer may say nothing before a transfer to or from it is given up.
func (c Config) silence() time.Duration { return 2 * c.callTimeout() }

// Raft is a running Raft node. It is safe for concurrent use.
type Raft struct {
	*raft.Raft
	config    Config
	log       *tailGuard
	disk      *diskWatch
	transport *transport
	changed   signal

	rpcs chan raft.RPC // to Raft's main goroutine
	// snapshotTurn is full while a snapshot is taken or installed.
	snapshotTurn chan struct{}

	started chan struct{}   // closed once the embedded Raft is set
	ctx     context.Context // ends at Close
	cancel  context.CancelFunc
	closing sync.Once
}

// Start starts a node. It returns once the newest snapshot has been restored.
func Start(config Config) (*Raft, error) {
	config.Logger = cmp.Or(config.Logger, hclog.NewNullLogger())
	r := &Raft{
		config: config, disk: &diskWatch{limit: stallTimeouts * config.ElectionTimeout},
		rpcs: make(chan raft.RPC), snapshotTurn: make(chan struct{}, 1), started: make(chan struct{}),
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.log = &tailGuard{LogStore: watchedLog{config.Logs, r.disk}}
	r.transport = newTransport(r)
	if err := r.start(); err != nil {
		_ = r.Close() // err says more
		return nil, err
	}
	return r, nil
}

func (r *Raft) start() (err error) {
	config, snapshots := r.config.raftConfig(), r.config.Snapshots
	stable := &atomicVote{StableStore: watchedStable{r.config.Stable, r.disk}}
	if err := r.log.open(snapshots); err != nil {
		return err
	}
	if err := bootstrap(config, r.log, stable, snapshots, r.transport, r.config.Founders); err != nil {
		return err
	}
	halt, pace := new(halter), &backlog{node: r}
	machine, log := pacingFSM{guardedFSM{announcingFSM{r.config.FSM, &r.changed}, r.log}, pace}, pacedLog{haltingLog{headStartLog{r.log, r}, halt}, pace}
	err = halt.run(func() (err error) {
		r.Raft, err = raft.NewRaft(config, machine, log, haltingStable{stable, halt}, snapshots, r.transport)
		return err
	})
	if err != nil {
		return err
	}
	// A filter runs on Raft's own goroutine, so no change is dropped or late.
	r.RegisterObserver(raft.NewObserver(nil, false, func(o *raft.Observation) bool {
		switch o.Data.(type) {
		case raft.RaftState, raft.LeaderObservation:
			r.changed.raise()
		}
		return false
	}))
	close(r.started)
	go r.receive()
	r.campaignIfAlone()
	return nil
}

// Close stops the node without waiting for any peer. It does wait for a write,
// snapshot or restore that is under way. The stores stay open.
func (r *Raft) Close() (err error) {
	r.closing.Do(func() {
		r.cancel()
		err = r.transport.Close() // first, since Shutdown waits for every call
		if r.Raft != nil {
			err = cmp.Or(r.Shutdown().Error(), err)
		}
	})
	return err
}

// Changed returns a channel that is closed at the next change of the node's
// state, of the leader it knows, of the term in which it leads, or of the
// configuration that it has applied. Call it before looking at those.
func (r *Raft) Changed() <-chan struct{} { return r.changed.next() }

type announcingFSM struct {
	raft.BatchingFSM
	changed *signal
}

func (f announcingFSM) ApplyBatch(entries []*raft.Log) []any {
	if slices.ContainsFunc(entries, isConfiguration) {
		defer f.changed.raise()
	}
	return f.BatchingFSM.ApplyBatch(entries)
}

func isConfiguration(entry *raft.Log) bool { return entry.Type == raft.LogConfiguration }

// LastEntry returns the end of the log, as this node would state it in an election.
func (r *Raft) LastEntry() (index, term uint64) {
	stats := r.Stats() // Raft shows the terms nowhere else
	number := func(name string) uint64 {
		n, _ := strconv.ParseUint(stats[name], 10, 64) // written by FormatUint
		return n
	}
	if number("last_log_index") < number("last_snapshot_index") {
		return number("last_snapshot_index"), number("last_snapshot_term")
	}
	return number("last_log_index"), number("last_log_term")
}

// leads reports whether this node is the leader of term.
func (r *Raft) leads(term uint64) bool {
	select {
	case <-r.started: // Raft's goroutines run before NewRaft returns
		return r.ctx.Err() == nil && r.State() == raft.Leader && r.CurrentTerm() == term
	case <-r.ctx.Done():
		return false
	}
}

// server looks id up in the latest configuration.
func (r *Raft) server(id raft.ServerID) (server raft.Server, found bool) {
	servers := r.GetConfiguration().Configuration().Servers
	if i := slices.IndexFunc(servers, func(s raft.Server) bool { return s.ID == id }); i >= 0 {
		return servers[i], true
	}
	return raft.Server{}, false
}

func (r *Raft) isVoter(id raft.ServerID) bool {
	server, found := r.server(id)
	return found && server.Suffrage == raft.Voter
}
