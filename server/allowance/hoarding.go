package allowance

import (
	"slices"
	"time"
)

// A client hoards if it has kept the server waiting for the pool's patience,
// and has moved less than a quarter of what it holds meanwhile. Time in which
// the server keeps the client waiting does not count.
const (
	samplesPerTrial = 20
	progressDivisor = 4
)

// A trial is the stretch over which a client's progress is judged.
type trial struct {
	heldBytes  int   // at its start
	movedBytes int64 // likewise
	stalls     int   // the samples that have found a transfer under way
}

func (a *Account) beginTrial() {
	a.trial = trial{heldBytes: a.heldBytes, movedBytes: a.movedBytes.Load()}
}

// sample reports whether the client hoards.
func (a *Account) sample() bool {
	if a.movedBytes.Load()-a.trial.movedBytes >= int64(a.heldBytes/progressDivisor) {
		a.beginTrial()
	}
	if a.transfers.Load() == 0 {
		return false
	}
	a.trial.stalls++
	return a.trial.stalls >= samplesPerTrial
}

// watchHolders runs for as long as there are any.
func (p *Pool) watchHolders() {
	for watching := true; watching; {
		time.Sleep(p.patience / samplesPerTrial)
		watching = p.evictHoarders()
	}
}

// evictHoarders spares those who are in nobody's way. One that waits for room may
// be unable to read until it has been heard out, so it gives way only to modest needs.
func (p *Pool) evictHoarders() (watching bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	modestWait := slices.ContainsFunc(p.claims, func(c *claim) bool { return c.account.heldBytes+c.bytes <= modestBytes })
	for a := range p.holders {
		if a.claims > 0 && !modestWait {
			continue
		}
		inTheWay := modestWait || len(p.claims) > 0 && (a.heldBytes > modestBytes || a == p.overdrawn)
		if a.sample() && inTheWay {
			a.evict()
		}
	}
	p.watching = len(p.holders) > 0
	return p.watching
}
