package control

import (
	"context"
	"net/rpc"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"holdfast/cluster/peer"
)

// These cap Config's intervals, so that an empty node knows how soon it is called,
// whatever the members' timeouts are.
const (
	MaxInterval      = 500 * time.Millisecond
	MaxRetryInterval = 100 * time.Millisecond
)

// Config sets up Peers.
type Config struct {
	Network *peer.Network
	Logger  hclog.Logger
	// Interval is the time between two probes of a member that answers, and
	// RetryInterval of one that does not.
	Interval, RetryInterval time.Duration
	// Silence is how long a probe may go unanswered before all links to that member are dropped.
	Silence time.Duration
	// Heard is called with each answer to a probe.
	Heard func(Health)
}

// Peers keeps a Control link to each member, and what it knows of their health.
type Peers struct {
	config Config

	mu       sync.Mutex
	contacts map[peer.ID]*contact
	failed   chan struct{} // closed, and replaced, at each failed probe
}

type contact struct {
	dialing chan struct{} // a lock that a context can give up on; held to set client
	client  atomic.Pointer[rpc.Client]
	nudge   chan struct{}

	// These are under Peers.mu.
	member       peer.Member
	health       Health
	stopWatching context.CancelFunc // nil unless watched
}

// New returns Peers that watch nobody yet.
func New(config Config) *Peers {
	return &Peers{config: config, contacts: map[peer.ID]*contact{}, failed: make(chan struct{})}
}

func (p *Peers) contact(id peer.ID) *contact {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.contactLocked(id)
}

func (p *Peers) contactLocked(id peer.ID) *contact {
	c := p.contacts[id]
	if c == nil {
		c = &contact{dialing: make(chan struct{}, 1), nudge: make(chan struct{}, 1)}
		c.health.HeardAt = time.Now()
		p.contacts[id] = c
	}
	return c
}

// Call makes a call on a member, which may be this node.
func Call[Request, Response any](ctx context.Context, p *Peers, to peer.Member, method Method[Request, Response], request Request) (response Response, err error) {
	c := p.contact(to.ID)
	client, err := p.open(ctx, c, to)
	if err != nil {
		return response, err
	}
	response, err = Invoke(ctx, client, method, request)
	if err != nil && !Refused(err) && ctx.Err() == nil {
		c.discard(client)
	}
	return response, err
}

func (p *Peers) open(ctx context.Context, c *contact, to peer.Member) (*rpc.Client, error) {
	select {
	case c.dialing <- struct{}{}:
		defer func() { <-c.dialing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	client := c.client.Load()
	if client == nil {
		conn, err := p.config.Network.Dial(ctx, to, peer.Control)
		if err != nil {
			return nil, err
		}
		client = rpc.NewClient(conn)
		c.client.Store(client)
	}
	return client, nil
}

// discard does not wait for a dial, which takes seconds if the member is frozen.
func (c *contact) discard(client *rpc.Client) {
	_ = client.Close()
	c.client.CompareAndSwap(client, nil)
}
