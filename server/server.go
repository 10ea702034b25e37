package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"holdfast/cluster/api"
	"holdfast/core/acl"
	"holdfast/server/allowance"
)

// A Backend orders and executes commands. Its methods are called from many
// goroutines. The text of an error from Execute is the whole reply.
type Backend interface {
	Execute(api.Request) (api.Result, error)
	NewSubscriber(api.Inbox) api.Subscriber
	Track(api.Cache, api.TrackingOptions) (api.Tracker, error)
	TrackingStats() api.TrackingStats
	Users() api.Users
	// Status must be cheap, and must not wait for other nodes.
	Status() api.Status
	// Refusal says why clients should use another node, or is nil. It never waits.
	Refusal() error
	// Held returns nil, or a channel until whose closing commands should wait for
	// the node to start. It is called for every command.
	Held() <-chan struct{}
	// ReplicaOf returns the address of the node that Sentinel names, if that is another.
	ReplicaOf(ctx context.Context) string

	Members(ctx context.Context) ([]api.Member, error)
	Join(ctx context.Context, id, peerAddr string) error
	// Leave removes a member; this node if id is empty.
	Leave(ctx context.Context, id string) error
	// Transfer hands leadership to a voter; to any other if id is empty.
	Transfer(ctx context.Context, id string) error
	Snapshot(ctx context.Context) error
	Backup(ctx context.Context) (api.Backup, error)
	Digests(ctx context.Context) ([]api.Digest, error)
}

// Config holds a Server's settings. Any may be left zero.
type Config struct {
	Password string // the default user's on this node, while the cluster has that as nopass
	Version  string // Holdfast's, for INFO
	Logger   hclog.Logger

	MemoryBytes     int64 // of the node, which bounds what its clients may hold
	MaxClients      int   // at the start; default 10,000, memory allowing
	MaxValueBytes   int   // default 512 MiB
	MaxRequestBytes int   // of one command or transaction, and of the input that piles up behind a stalled one; default 1 GiB
}

// A Server serves Redis clients.
type Server struct {
	config   Config
	backend  Backend
	started  time.Time
	runID    string
	handlers map[string]handler

	users            api.Users
	password         acl.Hash // of config.Password; empty if there is none
	warnedOfPassword atomic.Bool
	denials          denialLog

	stats      stats
	slowLog    slowLog
	monitors   monitors
	maxClients atomic.Int64

	precedences precedences
	backingUp   atomic.Bool
	buffers     *allowance.Pool
	pushMemory  pushMemory

	// Shutdown cancels draining when it begins, and alive when it ends.
	draining, alive context.Context
	drain, abort    context.CancelFunc

	refusals chan struct{} // a slot for each client that is being turned away

	// When an HTTP request and a failed handshake were last logged, in Unix seconds.
	lastHTTP, lastHandshake atomic.Int64

	mu      sync.Mutex
	conns   map[int64]*conn // by id
	lastID  int64
	serving sync.WaitGroup // counts conns; grows only under mu, before draining ends
}

// New returns a server that listens nowhere yet.
func New(config Config, backend Backend) *Server {
	config.Logger = cmp.Or(config.Logger, hclog.NewNullLogger())
	config.MemoryBytes = cmp.Or(config.MemoryBytes, unlimitedBytes)
	config.MaxClients = cmp.Or(config.MaxClients, int(min(10_000, config.MemoryBytes/bytesPerClient)))
	config.MaxValueBytes = cmp.Or(config.MaxValueBytes, 512<<20)
	config.MaxRequestBytes = cmp.Or(config.MaxRequestBytes, 1<<30)
	var runID [20]byte
	rand.Read(runID[:])
	s := &Server{
		config: config, backend: backend, started: time.Now(), runID: hex.EncodeToString(runID[:]),
		refusals: make(chan struct{}, maxRefusals), conns: map[int64]*conn{}, handlers: handlers(),
	}
	s.buffers = allowance.NewPool(int(config.MemoryBytes/buffersDivisor), hoardingPatience, s.idleBytes)
	s.pushMemory = pushMemory{limitBytes: int(config.MemoryBytes / pushesDivisor), behind: map[*pushQueue]int{}}
	s.stats.tallies = newTallies()
	s.maxClients.Store(int64(config.MaxClients))
	s.slowLog.thresholdUs.Store(defaultSlowUs)
	s.slowLog.maxEntries.Store(defaultSlowEntries)
	s.alive, s.abort = context.WithCancel(context.Background())
	s.draining, s.drain = context.WithCancel(s.alive)
	s.followUsers()
	return s
}

// uptime is the server's clock, which is cheaper to read than the time of day.
func (s *Server) uptime() time.Duration { return time.Since(s.started) }

func (s *Server) clients() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.conns)
}

// connections returns, by id, those that pass all filters and have not been killed.
func (s *Server) connections(filters ...clientFilter) []*conn {
	s.mu.Lock()
	all := slices.Collect(maps.Values(s.conns))
	s.mu.Unlock()
	all = slices.DeleteFunc(all, func(c *conn) bool {
		return c.socket.killed.Load() || slices.ContainsFunc(filters, func(passes clientFilter) bool { return !passes(c) })
	})
	slices.SortFunc(all, func(a, b *conn) int { return cmp.Compare(a.id, b.id) })
	return all
}

// connection returns nil if there is none of that id, or it has been killed.
func (s *Server) connection(id int64) *conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.conns[id]; c != nil && !c.socket.killed.Load() {
		return c
	}
	return nil
}

// Shutdown stops accepting and reading. Commands that have been read get their
// replies, those that wait are interrupted, and then connections are closed. If
// ctx ends first, it closes them at once and returns ctx's error.
func (s *Server) Shutdown(ctx context.Context) error {
	defer s.abort()
	s.drain()
	s.eachSocket((*socket).stopReading)
	closed := make(chan struct{})
	go func() {
		s.serving.Wait()
		close(closed)
	}()
	select {
	case <-closed:
		return nil
	case <-ctx.Done():
		s.eachSocket((*socket).close)
		return ctx.Err()
	}
}

func (s *Server) eachSocket(do func(*socket)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.conns {
		do(c.socket)
	}
}

func oncePerMinute(lastUnix *atomic.Int64) bool {
	now, last := time.Now().Unix(), lastUnix.Load()
	return now-last >= 60 && lastUnix.CompareAndSwap(last, now)
}

// noteHTTP logs at most once a minute, since a health check may never give up.
func (s *Server) noteHTTP(from net.Addr) {
	if oncePerMinute(&s.lastHTTP) {
		s.config.Logger.Warn("refused an HTTP request on the client port", "from", from.String())
	}
}
