package store

import (
	"slices"

	"holdfast/core/record"
	"holdfast/core/tree"
	"holdfast/core/value"
)

// A Pop says where a command took elements from.
type Pop struct {
	Key Info      // as it was before
	End value.End // of a list
}

// NotePop records what Popped returns.
func (tx *Tx) NotePop(p Pop) { tx.pop = p }

// Popped returns the last pop that this command has noted.
func (tx *Tx) Popped() (p Pop, found bool) { return tx.pop, tx.pop != Pop{} }

// PutBack returns the elements of a pop to their list, given in the order in which
// they were taken. Pops come back in any order, from different nodes, so it leaves
// in front the elements that were taken before these and have come back first.
func (tx *Tx) PutBack(name string, p Pop, elements []string) error {
	list, err := tx.EditList(name, len(elements))
	if err != nil {
		return err
	}
	s := tx.store
	absent := absence{list: listEndID(tx.db, name, p.End), element: tree.Hash(elements[0]), from: p.Key.Version, to: s.version}
	ahead, depth := s.absences.ahead(absent), 0
	from, to := list.Outermost(p.End, min(len(ahead), list.Len()))
	for element := range list.Range(from, to, p.End) {
		i := slices.Index(ahead, tree.Hash(element))
		if i < 0 {
			break
		}
		ahead, depth = slices.Delete(ahead, i, i+1), depth+1
	}
	for i, element := range elements {
		index := depth + i
		if p.End == value.Right {
			index = list.Len() - index
		}
		list.Insert(index, element)
		absent.element = tree.Hash(element)
		s.absences.add(absent)
	}
	return nil
}

func listEndID(db int, name string, end value.End) uint64 {
	id := tree.Hash(name) + uint64(db)<<1
	if end == value.Right {
		id++
	}
	return id
}

// An absence is the time that an element spent out of its list, in versions of the store.
type absence struct {
	list, element uint64 // hashes
	from, to      uint64
}

// spansStartOf reports whether the other element was taken while this one was out.
func (a absence) spansStartOf(other absence) bool {
	return a.list == other.list && a.from < other.from && other.from <= a.to
}

// maxAbsences bounds how many elements can come back one by one and keep their order.
const maxAbsences = 256

// absences holds the latest, in the order in which they ended. None changes in
// place, so a copy is a snapshot.
type absences []absence

func (all *absences) add(a absence) {
	*all = append((*all)[max(len(*all)+1-maxAbsences, 0):], a)
}

// ahead returns the hashes of the elements that belong in front of one that comes back.
func (all absences) ahead(back absence) (elements []uint64) {
	for _, a := range all {
		if a.spansStartOf(back) && all.precedes(a, back) {
			elements = append(elements, a.element)
		}
	}
	return elements
}

// precedes reports whether an element that was out when b was taken belongs in front
// of b. It does if b was in the list when it was taken itself. But b may have been out
// then too, and have come back only to be taken again: that poses the question reversed.
func (all absences) precedes(a, b absence) bool {
	i := slices.IndexFunc(all, func(earlier absence) bool {
		return earlier.element == b.element && earlier.to < b.from && earlier.spansStartOf(a)
	})
	return i < 0 || !all.precedes(all[i], a)
}

// encode writes nothing if there are none, which is how format 1 ends.
func (all absences) encode(out *record.Writer) {
	if len(all) > 0 {
		out.Count(len(all))
	}
	for _, a := range all {
		for _, field := range [...]uint64{a.list, a.element, a.from, a.to} {
			out.Uint(field)
		}
	}
}

func (all *absences) decode(in *record.Reader) {
	if in.More() {
		in.Each(func() { all.add(absence{in.Uint(), in.Uint(), in.Uint(), in.Uint()}) })
		in.Require(len(*all) > 0)
	}
}
