package core

import (
	"cmp"
	"math"
	"slices"

	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
	"holdfast/core/wire"
)

// A receipt comes with a reply that can be revoked if no client ever gets it. That
// of a lock's grant is the token. That of a blocking pop says where the elements
// were; the key and the elements themselves are in the reply.

// A Revocation is a reply that no client has got or will get, with its receipt.
type Revocation struct{ Receipt, Reply []byte }

// Revoke undoes what the replies stand for, and serves the waiters that this satisfies.
//
// A grant ends, unless a retry of its attempt has been told the token since.
// Popped elements go back, each time that they are given: so give them only once.
func (s *State) Revoke(revocations ...Revocation) {
	var pops []revokedPop
	for _, r := range revocations {
		in := wire.NewReader(r.Receipt)
		if token := in.Int(); in.End() == nil {
			s.store.Revoke(token)
			s.serveWaiters(false)
		} else if pop, ok := parsePop(r); ok {
			pops = append(pops, pop)
		}
	}
	// The last first, as one undoes anything, and all before a waiter takes one.
	slices.SortStableFunc(pops, func(a, b revokedPop) int { return cmp.Compare(b.Key.Version, a.Key.Version) })
	for _, pop := range pops {
		s.tx.Begin(s.store, pop.db)
		pop.putBack(&s.tx)
		s.tx.End()
	}
	if len(pops) > 0 {
		s.serveWaiters(true)
	}
}

// PopReceipt returns the receipt for the reply of the last Apply, if that was a
// blocking pop whose Ticket asked for one. It is valid until the next Apply.
func (s *State) PopReceipt() []byte { return s.popReceipt }

// appendPopReceipt follows the run of a request, and appends nothing unless that was a
// blocking pop on its own. Inside ONCE a retry gets the elements; inside LOCK.GUARD,
// a script or a transaction, the pop never waits and is one with its conditions.
func (s *State) appendPopReceipt(dst []byte, c chain) []byte {
	pop, found := s.tx.Popped()
	if !found || !c[0].Flags.Has(blocking) {
		return dst
	}
	dst = wire.AppendBool(append(dst, byte(s.tx.DB()), byte(pop.Key.Kind)), bool(pop.End))
	return wire.AppendUint(wire.AppendInt(dst, int64(pop.Key.Deadline)), pop.Key.Version)
}

type revokedPop struct {
	store.Pop
	db       int
	name     string
	elements []string  // borrowed; not empty
	scores   []float64 // of a sorted set's elements
}

func parsePop(r Revocation) (p revokedPop, ok bool) {
	receipt := wire.NewReader(r.Receipt)
	p.db, p.Key.Kind, p.End = int(receipt.Byte()), value.Kind(receipt.Byte()), value.End(receipt.Bool())
	p.Key.Deadline, p.Key.Version = store.Deadline(receipt.Int()), receipt.Uint()

	// However a pop nests its reply, the key comes first and a score follows its member.
	var texts []string
	in := wire.NewReader(r.Reply)
	for unread := 1; unread > 0 && in.Err() == nil; unread-- {
		switch e := reply.Next(&in); e.Kind {
		case reply.Bulk:
			texts = append(texts, borrow(e.Text))
		case reply.Double:
			p.scores = append(p.scores, e.Float)
		default:
			unread += e.Children()
		}
	}
	if receipt.End() != nil || in.Err() != nil || p.db >= wire.Databases || p.Key.Deadline < 0 || len(texts) < 2 {
		return p, false
	}
	p.name, p.elements = texts[0], texts[1:]
	return p, p.Key.Kind == value.KindList ||
		p.Key.Kind == value.KindSortedSet && len(p.scores) == len(p.elements) && !slices.ContainsFunc(p.scores, math.IsNaN)
}

// putBack drops the elements only where they would be gone had they stayed: if their
// key has expired, or been overwritten with another type. It asks for neither rights
// nor room, since they were in the data a moment ago.
func (p revokedPop) putBack(tx *store.Tx) {
	existed := tx.Exists(p.name)
	if !existed && p.Key.Deadline.RemainingMs(tx.Now()) < 0 {
		return
	}
	if p.Key.Kind == value.KindSortedSet {
		p.putBackMembers(tx)
	} else if tx.PutBack(p.name, p.Pop, p.elements) == nil {
		tx.Notify(store.ListEvent, pushEvent(p.End), p.name)
	}
	if !existed && p.Key.Deadline != store.Never {
		tx.SetDeadline(p.name, p.Key.Deadline)
	}
}

// putBackMembers leaves a member that has been added again with its newer score.
func (p revokedPop) putBackMembers(tx *store.Tx) {
	set, err := tx.EditSortedSet(p.name, len(p.elements))
	if err != nil {
		return
	}
	for i, member := range p.elements {
		if _, found := set.Score(member); !found {
			set.Set(member, p.scores[i])
		}
	}
	notifyIfChanged(tx, set, store.SortedSetEvent, "zadd", p.name)
}
