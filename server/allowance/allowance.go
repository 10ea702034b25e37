// Package allowance shares a fixed amount of memory among the buffers of clients.
//
// A client asks before its buffers grow, and waits if there is no room. Three
// rules keep that wait short:
//
//   - Half of the pool is for modest needs, which large ones cannot crowd out.
//   - One client at a time, the one that has waited longest, may overdraw the
//     pool. So those who hold a part and wait for more never block each other.
//   - While anyone waits, a client that does nothing with what it holds is evicted.
//
// Memory that is spent already, such as the reply to a write, is charged as a
// debt. If debts grow too large, the oldest debtors are evicted at once.
package allowance

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// modestBytes is the most that a modest client holds.
const modestBytes = 1 << 20

// A Pool is the memory that all clients share. It is safe for concurrent use.
type Pool struct {
	limitBytes int
	patience   time.Duration
	idleBytes  func() int
	contended  atomic.Bool

	mu        sync.Mutex
	usedBytes int
	holders   map[*Account]struct{}
	claims    []*claim   // that wait, the oldest first
	overdrawn *Account   // the one that may pass the limit; nil if none does
	debtors   []*Account // the oldest first
	watching  bool       // watchHolders runs
}

type claim struct {
	account *Account
	bytes   int
	granted chan struct{}
}

// NewPool returns a pool in which a client may stall for so long before it counts as hoarding.
// Debts may take as much again as the limit, and the memory that idleBytes finds unused elsewhere.
func NewPool(limitBytes int, patience time.Duration, idleBytes func() int) *Pool {
	return &Pool{limitBytes: limitBytes, patience: patience, idleBytes: idleBytes, holders: map[*Account]struct{}{}}
}

// UsedBytes returns what all clients hold.
func (p *Pool) UsedBytes() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.usedBytes
}

// Contended reports whether clients should give back at once what they can spare.
func (p *Pool) Contended() bool { return p.contended.Load() }

// sharedBytes leaves out the overdraft.
func (p *Pool) sharedBytes() int {
	if p.overdrawn != nil {
		return p.usedBytes - p.overdrawn.heldBytes
	}
	return p.usedBytes
}

func (p *Pool) limitFor(heldBytes int) int {
	if heldBytes <= modestBytes {
		return p.limitBytes
	}
	return p.limitBytes / 2
}

// grant adds to what an account holds, if the rules allow it.
func (p *Pool) grant(a *Account, bytes int) bool {
	switch {
	case a == p.overdrawn, p.sharedBytes()+bytes <= p.limitFor(a.heldBytes+bytes):
	case p.overdrawn == nil:
		p.overdrawn = a
	default:
		return false
	}
	p.charge(a, bytes)
	return true
}

func (p *Pool) charge(a *Account, bytes int) {
	p.usedBytes, a.heldBytes = p.usedBytes+bytes, a.heldBytes+bytes
	p.holders[a] = struct{}{}
	if a.heldBytes > 2*a.trial.heldBytes {
		a.beginTrial()
	}
	if !p.watching {
		p.watching = true
		go p.watchHolders()
	}
	p.noteContention()
}

// lend is grant for memory that is spent already.
func (p *Pool) lend(a *Account, bytes int) {
	if p.grant(a, bytes) {
		return
	}
	p.charge(a, bytes)
	excess := p.sharedBytes() - 2*p.limitBytes - p.idleBytes()
	for _, debtor := range p.debtors {
		if excess > 0 && debtor != a && debtor.evict() {
			excess -= debtor.heldBytes
		}
	}
	if !a.inDebt {
		a.inDebt, p.debtors = true, append(p.debtors, a)
	}
}

func (p *Pool) refund(a *Account, bytes int) {
	p.usedBytes, a.heldBytes = p.usedBytes-bytes, a.heldBytes-bytes
	if a.inDebt && (a.heldBytes == 0 || p.sharedBytes() <= p.limitBytes) {
		a.inDebt, p.debtors = false, slices.DeleteFunc(p.debtors, func(debtor *Account) bool { return debtor == a })
	}
	if a.heldBytes == 0 {
		delete(p.holders, a)
		a.trial = trial{}
	}
	if over := p.overdrawn; over != nil && (over.heldBytes == 0 || p.usedBytes <= p.limitFor(over.heldBytes)) {
		p.overdrawn = nil
	}
	p.claims = slices.DeleteFunc(p.claims, func(c *claim) bool {
		granted := p.grant(c.account, c.bytes)
		if granted {
			c.account.claims--
			close(c.granted)
		}
		return granted
	})
	p.noteContention()
}

func (p *Pool) noteContention() { p.contended.Store(p.overdrawn != nil || len(p.claims) > 0) }

// await returns false, with nothing granted, if wanted does first.
func (p *Pool) await(a *Account, bytes int, wanted func() bool) bool {
	p.mu.Lock()
	if p.grant(a, bytes) {
		p.mu.Unlock()
		return true
	}
	c := &claim{a, bytes, make(chan struct{})}
	p.claims, a.claims = append(p.claims, c), a.claims+1
	p.mu.Unlock()

	ticker := time.NewTicker(p.patience / samplesPerTrial)
	defer ticker.Stop()
	for wanted() {
		select {
		case <-c.granted:
			return true
		case <-ticker.C:
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.Index(p.claims, c)
	if at >= 0 {
		p.claims, a.claims = slices.Delete(p.claims, at, at+1), a.claims-1
		p.noteContention()
	}
	return at < 0
}
