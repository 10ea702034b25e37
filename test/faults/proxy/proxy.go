// Package proxy is a network that can fail, for nodes on loopback.
//
// Each node dials its peers through one Proxy and says who it is, so a Rule
// can single out any link and either direction. The proxy connects only to
// addresses that were registered with it.
//
// It behaves as TCP does: bytes are never lost from the middle of a stream. A
// partition holds them back, along with the news that the other end has closed,
// and they arrive late when it heals.
package proxy

import (
	"net"
	"slices"
	"sync"
	"time"
)

// A Route is one direction of a connection.
type Route struct {
	From, To string // the nodes that send and receive
	Dialler  string // one of the two
}

// A Rule impairs the routes that it matches.
type Rule struct {
	Match func(Route) bool

	Hold           bool          // nothing passes, and no connection is made
	Refuse         bool          // connections are reset, and new ones refused
	Delay          time.Duration // for each piece that is passed on
	BytesPerSecond int
}

// A Proxy carries the links of one cluster.
type Proxy struct {
	listener net.Listener

	mu      sync.Mutex
	changed sync.Cond
	names   map[string]string // of nodes, by peer address
	rules   []Rule
	links   map[*link]struct{}
}

// New starts a proxy on a free port.
func New() (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener, names: map[string]string{}, links: map[*link]struct{}{}}
	p.changed.L = &p.mu
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(conn)
		}
	}()
	return p, nil
}

// Addr returns the address to give to Dial.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Register says which node is at a peer address.
func (p *Proxy) Register(name, addr string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.names[addr] = name
}

// Impose adds a rule to those in force.
func (p *Proxy) Impose(rule Rule) {
	p.mu.Lock()
	p.rules = append(p.rules, rule)
	p.mu.Unlock()
	if rule.Refuse {
		p.Reset(rule.Match)
	}
}

// Reset breaks the connections that have a matching route.
func (p *Proxy) Reset(match func(Route) bool) { p.each(match, (*link).reset) }

// Silence makes the connections that have a matching route pass nothing more,
// as when a firewall forgets them. New connections work.
func (p *Proxy) Silence(match func(Route) bool) { p.each(match, func(l *link) { l.silent = true }) }

// Heal lifts all rules, and resets the connections that were silenced.
func (p *Proxy) Heal() {
	p.mu.Lock()
	p.rules = nil
	p.mu.Unlock()
	p.each(everywhere, func(l *link) {
		if l.silent {
			l.reset()
		}
	})
}

// Close ends the proxy and all its connections.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.Heal()
	p.Reset(everywhere)
}

func everywhere(Route) bool { return true }

func (p *Proxy) each(match func(Route) bool, act func(*link)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		if slices.ContainsFunc(l.routes[:], match) {
			act(l)
		}
	}
	p.changed.Broadcast()
}

// sum returns the combined effect of the rules on routes. The caller holds p.mu.
func (p *Proxy) sum(routes ...Route) (sum Rule) {
	for _, rule := range p.rules {
		if slices.ContainsFunc(routes, rule.Match) {
			sum.Hold, sum.Refuse = sum.Hold || rule.Hold, sum.Refuse || rule.Refuse
			sum.Delay += rule.Delay
			sum.BytesPerSecond = max(sum.BytesPerSecond, rule.BytesPerSecond)
		}
	}
	return sum
}
