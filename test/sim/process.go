package sim

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"holdfast/cluster"
	"holdfast/cluster/api"
	"holdfast/cluster/peer"
	"holdfast/server"
	"holdfast/server/sentinel"
)

// A process is one run of a node. Goroutines cannot be killed, so a killed process
// is cut off from its sockets, its disk and its log, and then stops unseen.
type process struct {
	node    *Node
	sockets *sockets
	drive   *drive
	stop    context.CancelFunc // as SIGTERM does
	killed  atomic.Bool

	opened atomic.Pointer[cluster.Node]
	exited chan struct{}
	err    error // set by then
}

var keys sync.Map // by secret, since deriving one is slow on purpose

func keyOf(secret string) (*peer.Key, error) {
	derive, _ := keys.LoadOrStore(secret, sync.OnceValues(func() (*peer.Key, error) { return peer.NewKey(secret) }))
	return derive.(func() (*peer.Key, error))()
}

func (n *Node) spawn() *process {
	c := n.cluster
	ctx, stop := context.WithCancel(context.Background())
	p := &process{node: n, sockets: c.net.open(n.ID), stop: stop, exited: make(chan struct{})}
	p.drive = &drive{Disk: n.disk, random: c.random, syncTime: n.SyncTime, announce: p.announce}
	key, err := keyOf(n.Secret)
	if err != nil {
		c.Fatal(err)
	}
	entrance := api.Entrance{Client: n.Addr(), Sentinel: n.SentinelAddr()}
	config := cluster.Config{
		Name: n.ID, Dir: "/data", Key: key, InitialCluster: n.InitialCluster, Join: n.Join, Standby: n.Standby,
		ClientAddr: n.Addr(), Entrances: api.Entrances{entrance, entrance}, PeerListen: n.PeerAddr(), PeerAdvertise: n.PeerAddr(),
		Capacity: n.Capacity, ElectionTimeout: n.ElectionTimeout,
		Logger: hclog.New(&hclog.LoggerOptions{Output: p, Level: hclog.Debug, TimeFormat: "04:05.000000"}),
		Host: cluster.Host{
			Listen: p.sockets.listen, Dial: p.sockets.dial, Storage: p.drive.storage(c.JournalBytes),
			WallTime: func() time.Time { return time.Now().Add(time.Duration(n.clockOffset.Load())) },
			Random:   c.random.uint64, SnapshotLogBytes: c.SnapshotLogBytes,
		},
	}
	password := n.Password
	c.background.Go(func() {
		defer close(p.exited)
		defer p.sockets.close(false)
		if p.err = p.serve(ctx, config, password); p.err != nil {
			config.Logger.Error("the process ends", "error", p.err)
		}
	})
	return p
}

// serve takes the steps of "holdfast serve".
func (p *process) serve(ctx context.Context, config cluster.Config, password string) error {
	clientPort, err := p.sockets.listen("tcp", config.ClientAddr)
	if err != nil {
		return err
	}
	listenAsSentinel := func() (net.Listener, error) { return p.sockets.listen("tcp", config.Entrances[api.Inside].Sentinel) }
	sentinelPort, err := listenAsSentinel()
	if err != nil {
		return err
	}
	node, err := cluster.Open(config)
	if err != nil {
		return err
	}
	p.opened.Store(node)
	sentinelPort = sentinel.CloseWhile(node.Isolated, sentinelPort, listenAsSentinel, config.Logger)
	clients := server.New(server.Config{Password: password, Logger: config.Logger, MemoryBytes: config.Capacity.NodeBytes}, node)
	go clients.Serve(clientPort)                             //nolint:errcheck // only a kill closes the port
	go clients.ServeSentinel(sentinelPort, node, api.Inside) //nolint:errcheck // likewise

	within := func(limit time.Duration, step func(context.Context) error) {
		ctx, cancel := context.WithTimeout(context.Background(), limit)
		defer cancel()
		if err := step(ctx); err != nil {
			config.Logger.Warn("a step of stopping failed", "error", err)
		}
	}
	select {
	case <-node.Done():
		err = node.Err()
	case <-ctx.Done():
		if p.killed.Load() {
			defer within(0, clients.Shutdown)
			return node.Close()
		}
		within(2*time.Second, node.HandOver)
	}
	within(4*time.Second, clients.Shutdown)
	return errors.Join(err, node.Close())
}

func (p *process) kill(powerLost bool) {
	p.killed.Store(true)
	p.sockets.close(powerLost)
	p.drive.resume()
	p.stop()
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return !p.killed.Load()
	}
}
