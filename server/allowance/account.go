package allowance

import "sync/atomic"

// FreeBytes is the size up to which a share costs nothing, and takes no lock.
const FreeBytes = 32 << 10

// An Account is one client's standing with a Pool. It is safe for concurrent use.
type Account struct {
	pool    *Pool
	onEvict func() bool

	transfers  atomic.Int32 // under way
	movedBytes atomic.Int64

	// These are under pool.mu.
	heldBytes       int
	claims          int // that wait
	trial           trial
	inDebt, evicted bool
}

// Open returns a client's account. evict must not block. It sees to it that the
// client's shares are soon released, or reports false for a client that is exempt.
func (p *Pool) Open(evict func() bool) *Account { return &Account{pool: p, onEvict: evict} }

// BeginTransfer says that the server now waits for the client to send or to receive.
func (a *Account) BeginTransfer() { a.transfers.Add(1) }

// EndTransfer says how many useful bytes that has moved.
func (a *Account) EndTransfer(bytes int) {
	a.movedBytes.Add(int64(bytes))
	a.transfers.Add(-1)
}

// KeepsOthersWaiting reports whether the client has the overdraft and others wait
// for it. Its turn ends only when it holds nothing.
func (a *Account) KeepsOthersWaiting() bool {
	p := a.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	return a == p.overdrawn && len(p.claims) > 0
}

func (a *Account) evict() bool {
	a.evicted = a.evicted || a.onEvict()
	return a.evicted
}

// A Share is what a client holds for one purpose. One goroutine at a time uses it.
type Share struct {
	account *Account
	bytes   int
}

// Share returns an empty share.
func (a *Account) Share() Share { return Share{account: a} }

// Await makes the share so large, and waits for room as long as that is wanted.
func (s *Share) Await(bytes int, wanted func() bool) (granted bool) {
	more := s.lowerTo(bytes)
	if more > 0 && !s.account.pool.await(s.account, more, wanted) {
		return false
	}
	s.bytes += more
	return true
}

// Try is Await without waiting.
func (s *Share) Try(bytes int) (granted bool) { return s.Await(bytes, func() bool { return false }) }

// Set makes the share so large, with a debt if there is no room.
func (s *Share) Set(bytes int) {
	if more := s.lowerTo(bytes); more > 0 {
		p := s.account.pool
		p.mu.Lock()
		defer p.mu.Unlock()
		p.lend(s.account, more)
		s.bytes += more
	}
}

// lowerTo gives back what the share has above bytes, and returns what it lacks.
func (s *Share) lowerTo(bytes int) (more int) {
	if bytes <= FreeBytes {
		bytes = 0
	}
	if bytes < s.bytes {
		p := s.account.pool
		p.mu.Lock()
		defer p.mu.Unlock()
		p.refund(s.account, s.bytes-bytes)
		s.bytes = bytes
	}
	return bytes - s.bytes
}
