// Package requests remembers the replies to requests that must run only once.
//
// A request whose deadline has passed stays until it is swept, and is invisible
// meanwhile. A copy of a [Table] is a snapshot, under the rules of package tree.
package requests

import (
	"crypto/sha256"
	"strings"

	"holdfast/core/piecewise"
	"holdfast/core/record"
	"holdfast/core/tree"
)

// requestBytes is accounted beyond the id and the reply.
const requestBytes = 136

// A Fingerprint tells one command from every other.
type Fingerprint = [sha256.Size]byte

// A Request is a command that has run. Once in a Table it never changes.
type Request struct {
	ID          string
	Fingerprint Fingerprint
	Reply       string
	DeadlineUs  int64 // the last elapsed time at which it is remembered; not negative
}

func (r *Request) bytes() int64 { return int64(requestBytes + len(r.ID) + len(r.Reply)) }

type entry struct{ *Request }

func (e entry) Name() string { return e.ID }

// A Table holds the requests. The zero value is empty.
type Table struct {
	byID       tree.Sorted[entry]
	byDeadline tree.Sorted[entry]
	bytes      int64
}

// Bytes returns the accounted size.
func (t *Table) Bytes() int64 { return t.bytes }

// Find returns the request that is remembered under an id at that time, or nil.
func (t *Table) Find(id string, nowUs int64) *Request {
	if e, _, found := t.byID.Find(tree.Hash(id), id); found && nowUs <= e.DeadlineUs {
		return e.Request
	}
	return nil
}

// Put adds a copy of r, in place of any request with its id.
func (t *Table) Put(epoch tree.Epoch, r Request) (replaced bool) {
	r.ID, r.Reply = strings.Clone(r.ID), piecewise.Clone(r.Reply)
	old, replaced := t.byID.Put(epoch, tree.Hash(r.ID), entry{&r})
	if replaced {
		t.byDeadline.Remove(epoch, uint64(old.DeadlineUs), old.ID)
		t.bytes -= old.bytes()
	}
	t.byDeadline.Put(epoch, uint64(r.DeadlineUs), entry{&r})
	t.bytes += r.bytes()
	return replaced
}

// EarliestDeadlineUs returns the deadline of the oldest request, if there is one.
func (t *Table) EarliestDeadlineUs() (elapsedUs int64, ok bool) {
	first, ok := t.byDeadline.FirstPrefix()
	return int64(first), ok
}

// Sweep removes up to limit requests whose deadlines have passed, the oldest first.
func (t *Table) Sweep(epoch tree.Epoch, nowUs int64, limit int) {
	count := min(t.byDeadline.CountBelow(uint64(nowUs)), limit)
	for e := range t.byDeadline.Range(0, count, false) {
		t.byID.Remove(epoch, tree.Hash(e.ID), e.ID)
		t.bytes -= e.bytes()
	}
	t.byDeadline.Delete(epoch, 0, count)
}

// Encode writes the requests, the oldest first.
func (t *Table) Encode(out *record.Writer) {
	out.Count(t.byDeadline.Len())
	for e := range t.byDeadline.All() {
		out.String(e.ID)
		out.String(string(e.Fingerprint[:]))
		out.String(e.Reply)
		out.Int(e.DeadlineUs)
	}
}

// Decode adds the requests that Encode wrote.
func (t *Table) Decode(epoch tree.Epoch, in *record.Reader) {
	var id, fingerprint, reply []byte // scratch
	in.Each(func() {
		r := Request{ID: in.Borrow(&id)}
		copy(r.Fingerprint[:], in.Borrow(&fingerprint))
		r.Reply, r.DeadlineUs = in.Borrow(&reply), in.Int()
		if in.Require(len(fingerprint) == len(r.Fingerprint) && r.Reply != "" && r.DeadlineUs >= 0) {
			in.Require(!t.Put(epoch, r))
		}
	})
}
