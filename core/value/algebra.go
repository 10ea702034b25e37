package value

import (
	"cmp"
	"slices"
)

// The operations on sets take at least one. Their work is in proportion to the
// sizes of the distinct sets, however often each is named.

// Union returns the members that any of the sets has.
func Union(sets []*SetView) *Set {
	result := new(Set)
	for _, set := range distinct(sets) {
		for member := range set.All() {
			result.share(member)
		}
	}
	return result
}

// Intersection returns the members that all of the sets have.
func Intersection(sets []*SetView) *Set {
	sets = distinct(sets)
	slices.SortFunc(sets, func(a, b *SetView) int { return cmp.Compare(a.Len(), b.Len()) })
	result := new(Set)
	for member := range sets[0].All() {
		if !slices.ContainsFunc(sets[1:], func(other *SetView) bool { return !other.Has(member) }) {
			result.share(member)
		}
	}
	return result
}

// Difference returns the members of the first set that no other has.
func Difference(sets []*SetView) *Set {
	result := Union(sets[:1])
	for _, other := range distinct(sets[1:]) {
		if other.Len() > result.Len() {
			other = &Intersection([]*SetView{&result.SetView, other}).SetView
		}
		for member := range other.All() {
			result.Remove(member)
		}
	}
	return result
}

func distinct(sets []*SetView) []*SetView {
	seen := make(map[*SetView]bool)
	return slices.DeleteFunc(slices.Clone(sets), func(set *SetView) bool {
		repeated := seen[set]
		seen[set] = true
		return repeated
	})
}
