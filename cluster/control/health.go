package control

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"holdfast/cluster/beat"
	"holdfast/cluster/peer"
)

// Health is what this node last heard from a member.
type Health struct {
	Report
	HeardAt   time.Time // or when the member became known, if it has never answered
	RoundTrip time.Duration
	Failures  int // probes that have failed since
}

// Dead reports whether the member's link broke and could not be opened again.
// A single failure may be no more than a reset.
func (h Health) Dead() bool { return h.Failures >= 2 }

// WallNowUs estimates what the member's wall clock shows now, without relying
// on this node's own.
func (h Health) WallNowUs() int64 {
	return h.WallUs + (h.RoundTrip/2 + time.Since(h.HeardAt)).Microseconds()
}

// Health returns the latest that is known of a member.
func (p *Peers) Health(id peer.ID) Health {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.contactLocked(id).health
}

// Failed returns a channel that is closed when the next probe fails.
func (p *Peers) Failed() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failed
}

// Suspect has a member probed now, because another link to it broke.
func (p *Peers) Suspect(id peer.ID) {
	select {
	case p.contact(id).nudge <- struct{}{}:
	default:
	}
}

// Poll probes members, this node too if it is among them, and returns the
// health of those that answer in time.
func (p *Peers) Poll(ctx context.Context, members []peer.Member, timeout time.Duration) map[peer.ID]Health {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var mu sync.Mutex
	var probes sync.WaitGroup
	answers := map[peer.ID]Health{}
	for _, m := range members {
		probes.Go(func() {
			health, err := p.probe(ctx, m)
			if err != nil && ctx.Err() == nil { // the link may date from before the member's restart
				health, err = p.probe(ctx, m)
			}
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				answers[m.ID] = health
			}
		})
	}
	probes.Wait()
	return answers
}

func (p *Peers) probe(ctx context.Context, m peer.Member) (Health, error) {
	asked := time.Now()
	report, err := Call(ctx, p, m, Probe, p.config.Network.Self().ID)
	if err != nil {
		return Health{}, err
	}
	health := Health{Report: report, HeardAt: time.Now(), RoundTrip: time.Since(asked)}
	p.mu.Lock()
	p.contactLocked(m.ID).health = health
	p.mu.Unlock()
	p.config.Heard(health)
	return health, nil
}

// Watch makes members the ones that are probed regularly, until ctx ends.
func (p *Peers) Watch(ctx context.Context, members []peer.Member) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for id, c := range p.contacts {
		if c.stopWatching != nil && !slices.ContainsFunc(members, func(m peer.Member) bool { return m.ID == id }) {
			c.stopWatching()
			c.stopWatching = nil
		}
	}
	for _, m := range members {
		c := p.contactLocked(m.ID)
		c.member = m
		if c.stopWatching == nil && m.ID != p.config.Network.Self().ID {
			watchCtx, stop := context.WithCancel(ctx)
			c.stopWatching = stop
			go p.watch(watchCtx, c)
		}
	}
}

func (p *Peers) watch(ctx context.Context, c *contact) {
	var log troubleLog
	for {
		p.mu.Lock()
		m := c.member
		p.mu.Unlock()
		err := p.check(ctx, c, m)
		if ctx.Err() != nil {
			return
		}
		if err != nil && !p.noteFailure(c).Dead() {
			continue
		}
		log.note(p.config.Logger, m, err)
		pause := beat.Until(min(p.config.Interval, MaxInterval))
		if err != nil {
			pause = min(p.config.RetryInterval, MaxRetryInterval)
		}
		select {
		case <-time.After(pause):
		case <-c.nudge:
		case <-ctx.Done():
			return
		}
	}
}

// check probes a member, and drops all links to it if an open one has gone
// silent. A slow dial drops nothing, and each failure buys the next probe more
// time: on a starved machine, dropping and dialling would else feed each other.
func (p *Peers) check(ctx context.Context, c *contact, m peer.Member) error {
	const maxPatience = 3
	if _, err := p.open(ctx, c, m); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, p.config.Silence*time.Duration(min(1+p.Health(m.ID).Failures, maxPatience)))
	defer cancel()
	defer time.AfterFunc(MaxInterval, func() { p.keepCalling(ctx, m) }).Stop()
	_, err := p.probe(ctx, m)
	if errors.Is(err, context.DeadlineExceeded) {
		p.config.Network.Drop(m.ID)
	}
	return err
}

// keepCalling dials a member whose answer is late, until ctx ends. Its host may have been
// replaced without a word, and an empty node there must hear that it is expected.
func (p *Peers) keepCalling(ctx context.Context, m peer.Member) {
	for tick := time.Tick(MaxInterval); ctx.Err() == nil; {
		if conn, err := p.config.Network.Dial(ctx, m, peer.Control); err == nil {
			_ = conn.Close()
		}
		select {
		case <-tick:
		case <-ctx.Done():
		}
	}
}

func (p *Peers) noteFailure(c *contact) Health {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.health.Failures++
	close(p.failed)
	p.failed = make(chan struct{})
	return c.health
}
