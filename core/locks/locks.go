// Package locks keeps who holds which lock, and until when.
//
// A lock exists for as long as it has a grant. A grant whose lease has lapsed
// stays until it is removed, so whatever depends on time takes it as an
// argument. The package knows nothing of waiters. Every operation on one grant
// takes O(log n). A copy of a [Table] is a snapshot, under the rules of package tree.
package locks

import (
	"encoding/binary"
	"iter"
	"strings"

	"holdfast/core/tree"
	"holdfast/core/wire"
)

// MaxToken is the last token: every client's numbers can hold it exactly.
const MaxToken = 1<<53 - 1

// Accounted sizes, beyond the bytes of the strings.
const (
	lockBytes    = 160
	grantBytes   = 176
	attemptBytes = 96
)

// A Grant is one holder's right to a lock. Once in a Table it never changes.
type Grant struct {
	DB         int
	Lock       string
	Token      int64
	DeadlineUs int64 // the last elapsed time at which it holds; not negative
	Owner      string
	Attempt    string // empty if it has none
	Claimed    bool   // a retry of its attempt has been told the token

	tiebreak string // the token, as text that sorts alike
}

// Holds reports whether the lease still runs at that elapsed time.
func (g *Grant) Holds(nowUs int64) bool { return nowUs <= g.DeadlineUs }

func (g *Grant) bytes() int64 {
	n := grantBytes + len(g.Owner)
	if g.Attempt != "" {
		n += attemptBytes + len(g.Attempt)
	}
	return int64(n)
}

// The orders that grants are kept in.
type (
	byToken    struct{ *Grant }
	byDeadline struct{ *Grant }
	byAttempt  struct{ *Grant }
)

func (byToken) Name() string      { return "" }
func (g byDeadline) Name() string { return g.tiebreak }
func (g byAttempt) Name() string  { return g.Attempt }

// A Lock is a lock's grants, lapsed or not. It is valid until the next change.
type Lock struct {
	name     string
	permits  int64
	grants   tree.Sorted[byDeadline]
	attempts tree.Sorted[byAttempt]
}

// Name returns the lock's name.
func (l Lock) Name() string { return l.name }

// Permits returns how many may hold the lock at once.
func (l Lock) Permits() int64 { return l.permits }

// Grants counts the grants, the lapsed ones too.
func (l Lock) Grants() int64 { return int64(l.grants.Len()) }

// Held counts the grants that hold at that time.
func (l Lock) Held(nowUs int64) int64 { return l.Grants() - int64(l.grants.CountBelow(uint64(nowUs))) }

// Holders yields the grants that hold at that time, the next to lapse first.
func (l Lock) Holders(nowUs int64) iter.Seq[*Grant] {
	return func(yield func(*Grant) bool) {
		for g := range l.grants.Range(l.grants.CountBelow(uint64(nowUs)), l.grants.Len(), false) {
			if !yield(g.Grant) {
				return
			}
		}
	}
}

// OfAttempt returns an attempt's grant, or nil.
func (l Lock) OfAttempt(attempt string) *Grant {
	g, _, _ := l.attempts.Find(tree.Hash(attempt), attempt)
	return g.Grant
}

// A Table holds the locks of all databases. The zero value is empty.
type Table struct {
	locks     [wire.Databases]tree.Sorted[Lock]
	tokens    tree.Sorted[byToken]
	deadlines tree.Sorted[byDeadline]
	lastToken int64 // nothing lowers it
	bytes     int64
}

// Bytes returns the accounted size.
func (t *Table) Bytes() int64 { return t.bytes }

// Find returns a lock. One that does not exist has no grants and no permits.
func (t *Table) Find(db int, name string) Lock {
	l, _, _ := t.locks[db].Find(tree.Hash(name), name)
	return l
}

// All yields the locks of a database.
func (t *Table) All(db int) iter.Seq[Lock] { return t.locks[db].All() }

// OfToken returns a token's grant, or nil.
func (t *Table) OfToken(token int64) *Grant {
	g, _, _ := t.tokens.Find(uint64(token), "")
	return g.Grant
}

// NextToLapse returns the grant with the earliest deadline, or nil.
func (t *Table) NextToLapse() *Grant {
	if t.deadlines.Len() == 0 {
		return nil
	}
	return t.deadlines.At(0).Grant
}

// Issue adds a copy of g under the next token, and gives its lock that many
// permits. The lock must have no grant of the same attempt. Issue fails only if
// the tokens are used up.
func (t *Table) Issue(epoch tree.Epoch, g Grant, permits int64) (token int64, ok bool) {
	if t.lastToken == MaxToken {
		return 0, false
	}
	t.lastToken++
	g.Token = t.lastToken
	t.add(epoch, &g, permits)
	return g.Token, true
}

func (t *Table) add(epoch tree.Epoch, g *Grant, permits int64) {
	locks, prefix := &t.locks[g.DB], tree.Hash(g.Lock)
	_, rank, found := locks.Find(prefix, g.Lock)
	if !found {
		locks.Insert(epoch, rank, prefix, Lock{name: strings.Clone(g.Lock)})
		t.bytes += lockBytes + int64(len(g.Lock))
	}
	l := locks.Edit(epoch, rank)
	l.permits = permits
	g.Lock, g.Owner, g.Attempt = l.name, strings.Clone(g.Owner), strings.Clone(g.Attempt)
	g.tiebreak = string(binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(g.Token)))
	t.index(epoch, l, g)
	t.bytes += g.bytes()
}

// Amend replaces a grant of this table by one with that deadline and claim.
func (t *Table) Amend(epoch tree.Epoch, g *Grant, deadlineUs int64, claimed bool) {
	amended := *g
	amended.DeadlineUs, amended.Claimed = deadlineUs, claimed
	l, _ := t.unindex(epoch, g)
	t.index(epoch, l, &amended)
}

// Remove deletes a grant of this table, and its lock if that has no other.
func (t *Table) Remove(epoch tree.Epoch, g *Grant) {
	t.bytes -= g.bytes()
	if l, rank := t.unindex(epoch, g); l.Grants() == 0 {
		t.locks[g.DB].Delete(epoch, rank, rank+1)
		t.bytes -= lockBytes + int64(len(g.Lock))
	}
}

func (t *Table) index(epoch tree.Epoch, l *Lock, g *Grant) {
	t.tokens.Put(epoch, uint64(g.Token), byToken{g})
	t.deadlines.Put(epoch, uint64(g.DeadlineUs), byDeadline{g})
	l.grants.Put(epoch, uint64(g.DeadlineUs), byDeadline{g})
	if g.Attempt != "" {
		l.attempts.Put(epoch, tree.Hash(g.Attempt), byAttempt{g})
	}
}

// unindex returns g's lock, open for changes, and its rank.
func (t *Table) unindex(epoch tree.Epoch, g *Grant) (l *Lock, rank int) {
	_, rank, _ = t.locks[g.DB].Find(tree.Hash(g.Lock), g.Lock)
	l = t.locks[g.DB].Edit(epoch, rank)
	t.tokens.Remove(epoch, uint64(g.Token), "")
	t.deadlines.Remove(epoch, uint64(g.DeadlineUs), g.tiebreak)
	l.grants.Remove(epoch, uint64(g.DeadlineUs), g.tiebreak)
	l.attempts.Remove(epoch, tree.Hash(g.Attempt), g.Attempt)
	return l, rank
}
