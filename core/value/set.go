package value

import (
	"iter"

	"holdfast/core/piecewise"
	"holdfast/core/record"
	"holdfast/core/tree"
)

const setMemberBytes = 36

// A SetView looks at a Set.
type SetView struct{ members tree.Sorted[tree.Name] }

// Len returns the number of members.
func (s *SetView) Len() int { return s.members.Len() }

// Has reports whether member is one.
func (s *SetView) Has(member string) bool {
	_, _, found := s.members.Find(tree.Hash(member), member)
	return found
}

// At returns the member that All yields at that rank.
func (s *SetView) At(rank int) string { return string(s.members.At(rank)) }

// All yields every member.
func (s *SetView) All() iter.Seq[string] {
	return func(yield func(string) bool) {
		for member := range s.members.All() {
			if !yield(string(member)) {
				return
			}
		}
	}
}

// A Set holds distinct strings.
type Set struct {
	SetView
	ledger
}

// Kind implements Value.
func (s *Set) Kind() Kind { return KindSet }

// Add adds a member, and reports whether it is new.
func (s *Set) Add(member string) bool { return s.add(member, piecewise.Clone) }

// share is Add for a member of another set, whose bytes need no copy.
func (s *Set) share(member string) { s.add(member, func(same string) string { return same }) }

func (s *Set) add(member string, keep func(string) string) bool {
	hash := tree.Hash(member)
	_, rank, found := s.members.Find(hash, member)
	if !found {
		s.members.Insert(s.epoch, rank, hash, tree.Name(keep(member)))
		s.note(setMemberBytes + len(member))
	}
	return !found
}

// Remove deletes a member, and reports whether it was one.
func (s *Set) Remove(member string) bool {
	_, found := s.members.Remove(s.epoch, tree.Hash(member), member)
	if found {
		s.note(-setMemberBytes - len(member))
	}
	return found
}

// Encode implements Value.
func (s *Set) Encode(w *record.Writer) {
	encodeElements(w, &s.members.Tree, func(member tree.Name) { w.String(string(member)) })
}

func (s *Set) decodeElement(d *Decoder) { s.Add(d.In.Borrow(&d.name)) }
