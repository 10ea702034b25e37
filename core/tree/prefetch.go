package tree

import "runtime"

// A Search is one that is about to be made, and is used up by Prefetch.
type Search[T Named] struct {
	In     Sorted[T]
	Prefix uint64
	Found  *T // an item with that prefix, if there is one; for looking only
}

// Prefetch brings what the searches will read into the processor's cache.
//
// A search in a large tree spends most of its time waiting for memory, once for
// each step. Here all the searches take each step together, in loops so short
// that the processor has all their loads under way at once.
func Prefetch[T Named](searches []Search[T]) {
	const lines = maxWidth/prefixesPerLine + 1
	var loaded uint64
	for deeper := true; deeper; {
		for i := range searches {
			if n := searches[i].In.root; n != nil {
				loaded += uint64(len(n.prefixes) + len(n.children))
			}
		}
		for i := range searches {
			if n := searches[i].In.root; n != nil {
				// Spread over the node, so that the loop's length never varies.
				for part := range lines {
					loaded += n.prefixes[part*(n.width()-1)/(lines-1)]
				}
			}
		}
		deeper = false
		for i := range searches {
			deeper = searches[i].step() || deeper
		}
	}
	for i := range searches {
		if item := searches[i].Found; item != nil {
			Touch((*item).Name())
		}
	}
	runtime.KeepAlive(loaded) // or the compiler would drop the loads
}

// step narrows the search to one child, or ends it, and reports whether it goes on.
func (s *Search[T]) step() bool {
	n := s.In.root
	if n == nil {
		return false
	}
	slot := countBelow(n.prefixes, s.Prefix)
	tied := slot < n.width() && n.prefixes[slot] == s.Prefix
	if n.isLeaf() {
		if s.In.root = nil; tied {
			s.Found = &n.items[slot]
		}
		return false
	}
	if !tied {
		slot = max(slot-1, 0)
	}
	s.In.root = n.children[slot].node
	return true
}

// Touch brings both ends of a string into the processor's cache.
func Touch(s string) {
	if s != "" {
		runtime.KeepAlive(s[0] + s[len(s)-1])
	}
}
