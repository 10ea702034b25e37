package raftfix

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

// The tests run in simulated time, so their durations do not depend on the machine.
const electionTimeout = 250 * time.Millisecond

// A cluster is real Raft nodes, all mended or all plain, on stores and a network in memory.
type cluster struct {
	t       *testing.T
	plain   bool
	logger  hclog.Logger
	network *network
	nodes   []*node
}

// mended runs a scenario on this package.
func mended(t *testing.T, scenario func(*cluster)) {
	t.Helper()
	simulate(t, false, scenario)
}

// trap runs a scenario, which says what went wrong, on this package and on plain
// Raft. It must go wrong on plain Raft alone.
func trap(t *testing.T, scenario func(*cluster) error) {
	t.Run("mended", func(t *testing.T) {
		mended(t, func(c *cluster) { c.must(scenario(c)) })
	})
	t.Run("plain", func(t *testing.T) {
		simulate(t, true, func(c *cluster) {
			err := scenario(c)
			if err == nil {
				c.t.Fatal("plain Raft no longer has this trap, so its remedy can go")
			}
			c.t.Log(err)
		})
	})
}

func simulate(t *testing.T, plain bool, scenario func(*cluster)) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{
			t: t, plain: plain, logger: hclog.NewNullLogger(),
			network: &network{streams: map[string]*stream{}, cut: map[string]bool{}},
		}
		defer func() {
			for _, n := range c.nodes {
				n.stop()
			}
			time.Sleep(time.Minute) // a goroutine that is left then fails the test
		}()
		scenario(c)
	})
}

func (c *cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func within(limit time.Duration, condition func() bool) bool {
	for deadline := time.Now().Add(limit); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (c *cluster) eventually(what string, condition func() bool) {
	c.t.Helper()
	if !within(time.Minute, condition) {
		c.t.Fatal("never happened:", what)
	}
}

// servers names a server by each letter. A capital makes it a learner.
func servers(names string) (list []raft.Server) {
	for _, letter := range strings.Split(names, "") {
		name := strings.ToLower(letter)
		server := raft.Server{ID: raft.ServerID(name), Address: raft.ServerAddress(name)}
		if letter != name {
			server.Suffrage = raft.Nonvoter
		}
		list = append(list, server)
	}
	return list
}

type node struct {
	*raft.Raft       // nil while stopped
	mended     *Raft // nil if plain
	cluster    *cluster
	name       string
	founders   []raft.Server
	stream     *stream
	store      *memoryStore
	snapshots  *memorySnapshots
	tape       *tape
}

func (c *cluster) newNode(name, founders string) *node {
	n := &node{
		cluster: c, name: name, founders: servers(founders), snapshots: new(memorySnapshots),
		store: &memoryStore{entries: map[uint64]raft.Log{}, values: map[string][]byte{}},
	}
	c.nodes = append(c.nodes, n)
	return n
}

func (c *cluster) start(name, founders string) *node {
	c.t.Helper()
	n := c.newNode(name, founders)
	c.must(n.start())
	return n
}

// form starts a cluster, and returns when all have its first entries.
func (c *cluster) form(names string) (leader *node, followers []*node) {
	c.t.Helper()
	for _, server := range servers(names) {
		c.start(string(server.ID), names)
	}
	leader = c.leader(c.nodes...)
	time.Sleep(electionTimeout)
	return leader, slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool { return n == leader })
}

func (c *cluster) leader(among ...*node) *node {
	c.t.Helper()
	c.eventually("an election", func() bool { return slices.ContainsFunc(among, (*node).leads) })
	return among[slices.IndexFunc(among, (*node).leads)]
}

func (n *node) leads() bool         { return n.Raft != nil && n.State() == raft.Leader }
func (n *node) server() raft.Server { return servers(n.name)[0] }

func (n *node) start() (err error) {
	n.tape, n.stream = new(tape), n.cluster.network.listen(n.name)
	config := Config{
		ID: raft.ServerID(n.name), ElectionTimeout: electionTimeout, FSM: n.tape, Logs: n.store, Stable: n.store,
		Snapshots: n.snapshots, Stream: n.stream, Founders: n.founders, Logger: n.cluster.logger,
	}
	if n.cluster.plain {
		n.Raft, err = startPlain(config)
	} else if n.mended, err = Start(config); err == nil {
		n.Raft = n.mended.Raft
	}
	return err
}

func startPlain(c Config) (*raft.Raft, error) {
	config := c.raftConfig()
	config.TrailingLogs = raft.DefaultConfig().TrailingLogs
	transport := plainTransport(c.Stream)
	if len(c.Founders) > 0 {
		err := raft.BootstrapCluster(config, c.Logs, c.Stable, c.Snapshots, transport, raft.Configuration{Servers: c.Founders})
		if err != nil && !errors.Is(err, raft.ErrCantBootstrap) {
			return nil, errors.Join(err, transport.Close())
		}
	}
	return raft.NewRaft(config, c.FSM, c.Logs, c.Stable, c.Snapshots, transport)
}

func plainTransport(stream raft.StreamLayer) *raft.NetworkTransport {
	return raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: stream, MaxPool: 2, MaxRPCsInFlight: 1, Timeout: bulkTimeout, Logger: hclog.NewNullLogger(),
	})
}

// shutDown stops Raft without any help from the network.
func (n *node) shutDown() {
	if n.mended != nil {
		n.cluster.must(n.mended.Close())
	} else {
		n.cluster.must(n.Shutdown().Error())
	}
}

func (n *node) stop() {
	if n.Raft != nil {
		_ = n.stream.Close()
		n.cluster.network.reset(n.name)
		n.shutDown()
		n.cluster.network.reset(n.name)
		n.Raft, n.mended = nil, nil
	}
}

func (n *node) restart() {
	n.cluster.t.Helper()
	n.stop()
	n.cluster.must(n.start())
}

func (n *node) write(commands ...string) {
	n.cluster.t.Helper()
	for _, command := range commands {
		n.cluster.must(n.Apply([]byte(command), 0).Error())
	}
}

// compact takes a snapshot and deletes all of the log that it covers.
func (n *node) compact() error {
	if n.mended != nil {
		return n.mended.Compact(n.cluster.t.Context(), 0)
	}
	config := n.ReloadableConfig()
	config.TrailingLogs = 0
	return errors.Join(n.ReloadConfig(config), n.Snapshot().Error())
}

// applied returns the state once the node has come to rest.
func (n *node) applied() string {
	synctest.Wait()
	return n.tape.String()
}

func (n *node) catchesUp(with *node, limit time.Duration) bool {
	return within(limit, func() bool { return n.tape.String() == with.tape.String() })
}

func (n *node) hasConfiguration(names string) bool {
	return slices.Equal(n.GetConfiguration().Configuration().Servers, servers(names))
}

// A puppet is a peer whose calls to node a are written by the test.
type puppet struct {
	*raft.NetworkTransport
	cluster *cluster
	header  raft.RPCHeader
	term    uint64
}

func (c *cluster) puppet(name string, term uint64) *puppet {
	p := &puppet{
		NetworkTransport: plainTransport(c.network.listen(name)), cluster: c, term: term,
		header: raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax, ID: []byte(name), Addr: []byte(name)},
	}
	c.t.Cleanup(func() { _ = p.Close() })
	return p
}

// commands makes an entry of each letter.
func commands(letters string) (entries []*raft.Log) {
	for _, letter := range []byte(letters) {
		entries = append(entries, &raft.Log{Data: []byte{letter}})
	}
	return entries
}

func configuration(names string) *raft.Log {
	return &raft.Log{Type: raft.LogConfiguration, Data: raft.EncodeConfiguration(raft.Configuration{Servers: servers(names)})}
}

// bootstrapped is the entry that every founder has.
var bootstrapped = position{1, 1}

func (p *puppet) append(after position, commit uint64, entries ...*raft.Log) (accepted bool) {
	for i, entry := range entries {
		entry.Index, entry.Term = after.index+1+uint64(i), p.term
	}
	var response raft.AppendEntriesResponse
	return p.AppendEntries("a", "a", &raft.AppendEntriesRequest{
		RPCHeader: p.header, Term: p.term, PrevLogEntry: after.index, PrevLogTerm: after.term,
		Entries: entries, LeaderCommitIndex: commit,
	}, &response) == nil && response.Success
}

func (p *puppet) mustAppend(after position, commit uint64, entries ...*raft.Log) {
	p.cluster.t.Helper()
	if !p.append(after, commit, entries...) {
		p.cluster.t.Fatalf("the append after %v was rejected", after)
	}
}

// install sends a snapshot with the configuration abc.
func (p *puppet) install(last position, state string) (accepted bool) {
	return p.installFrom(last, int64(len(state)), strings.NewReader(state))
}

func (p *puppet) installFrom(last position, size int64, body io.Reader) (accepted bool) {
	var response raft.InstallSnapshotResponse
	return p.InstallSnapshot("a", "a", &raft.InstallSnapshotRequest{
		RPCHeader: p.header, SnapshotVersion: 1, Term: p.term, LastLogIndex: last.index, LastLogTerm: last.term,
		Configuration: configuration("abc").Data, ConfigurationIndex: 1, Size: size,
	}, &response, body) == nil && response.Success
}

func (p *puppet) mustInstall(last position, state string) {
	p.cluster.t.Helper()
	if !p.install(last, state) {
		p.cluster.t.Fatalf("the snapshot at %v was rejected", last)
	}
}

func (p *puppet) requestVote(last position) (granted bool) {
	var response raft.RequestVoteResponse
	return p.RequestVote("a", "a", &raft.RequestVoteRequest{
		RPCHeader: p.header, Term: p.term, LastLogIndex: last.index, LastLogTerm: last.term, LeadershipTransfer: true,
	}, &response) == nil && response.Granted
}

func (p *puppet) timeoutNow(n *node) error {
	server := n.server()
	return p.TimeoutNow(server.ID, server.Address, &raft.TimeoutNowRequest{RPCHeader: p.header}, new(raft.TimeoutNowResponse))
}
