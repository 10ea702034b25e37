package value

import (
	"cmp"
	"iter"
	"slices"
)

// The operations on sets take at least one. Their work is in proportion to the
// sizes of the distinct sets, however often each is named.

// Union returns the members that any of the sets has.
func Union(sets []*SetView) *Set {
	result := new(Set)
	for _, set := range Distinct(sets) {
		for member := range set.All() {
			result.share(member)
		}
	}
	return result
}

// Intersection returns the members that all of the sets have.
func Intersection(sets []*SetView) *Set {
	result := new(Set)
	for member := range Common(sets) {
		result.share(member)
	}
	return result
}

// Common yields the members of the Intersection, and works only as far as it is asked.
func Common(sets []*SetView) iter.Seq[string] {
	sets = Distinct(sets)
	slices.SortFunc(sets, func(a, b *SetView) int { return cmp.Compare(a.Len(), b.Len()) })
	return func(yield func(string) bool) {
		for member := range sets[0].All() {
			lacked := slices.ContainsFunc(sets[1:], func(other *SetView) bool { return !other.Has(member) })
			if !lacked && !yield(member) {
				return
			}
		}
	}
}

// Difference returns the members of the first set that no other has.
func Difference(sets []*SetView) *Set {
	result := Union(sets[:1])
	for _, other := range Distinct(sets[1:]) {
		if other.Len() > result.Len() {
			other = &Intersection([]*SetView{&result.SetView, other}).SetView
		}
		for member := range other.All() {
			result.Remove(member)
		}
	}
	return result
}

// Distinct returns the inputs of an operation, each only where it is first named.
func Distinct[T comparable](inputs []T) []T {
	seen := make(map[T]bool)
	return slices.DeleteFunc(slices.Clone(inputs), func(input T) bool {
		repeated := seen[input]
		seen[input] = true
		return repeated
	})
}
