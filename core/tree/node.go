package tree

import (
	"math/bits"
	"slices"
)

const (
	// A node splits on reaching maxWidth. Below minWidth it joins a neighbour,
	// so only nodes on the first and last path of the tree can be narrower.
	maxWidth = 64
	minWidth = maxWidth / 4
	// Arrays grow by this many slots at most: doubling would leave a third of
	// the keyspace's memory unused.
	growthSlots = 8
)

// A node is a leaf, with items, or a branch, with children. It is never empty.
type node[P, T any] struct {
	epoch    Epoch
	prefixes []P // of each item, or of the first item beneath each child
	items    []T
	children []child[P, T]
}

type child[P, T any] struct {
	node *node[P, T]
	end  int // items beneath this child and those before it
}

// A place says where in the whole tree an insertion happens.
type place int

const (
	inside place = iota
	atStart
	atEnd
)

func (n *node[P, T]) isLeaf() bool { return n.children == nil }

func (n *node[P, T]) width() int { return len(n.prefixes) }

func (n *node[P, T]) count() int { return n.start(n.width()) }

// start returns how many items precede slot i.
func (n *node[P, T]) start(i int) int {
	if i == 0 || n.isLeaf() {
		return i
	}
	return n.children[i-1].end
}

// locate returns the child that holds a rank, and the rank within that child.
// A rank past the end belongs to the last child.
func (n *node[P, T]) locate(rank int) (i, rest int) {
	// A binary search without branches, half of which would be mispredicted.
	for left := len(n.children); left > 1; left -= left / 2 {
		_, before := bits.Sub(uint(rank), uint(n.children[i+left/2-1].end), 0)
		i += left / 2 & (int(before) - 1)
	}
	return i, rank - n.start(i)
}

// branchOver returns a new branch with those children.
func branchOver[P, T any](epoch Epoch, children ...*node[P, T]) *node[P, T] {
	n := &node[P, T]{epoch: epoch, prefixes: make([]P, len(children)), children: make([]child[P, T], len(children))}
	for i, below := range children {
		n.prefixes[i], n.children[i] = below.prefixes[0], child[P, T]{below, n.start(i) + below.count()}
	}
	return n
}

// own makes the node in slot one that the epoch may alter.
func own[P, T any](epoch Epoch, slot **node[P, T]) *node[P, T] {
	if n := *slot; n.epoch != epoch {
		*slot = n.copy(epoch, 0, n.width(), n.width())
	}
	return *slot
}

// copy returns slots [from, to) as a new node with room for capacity slots.
func (n *node[P, T]) copy(epoch Epoch, from, to, capacity int) *node[P, T] {
	c := &node[P, T]{epoch: epoch, prefixes: resized(n.prefixes[from:to], capacity)}
	if n.isLeaf() {
		c.items = resized(n.items[from:to], capacity)
	} else {
		c.children = resized(n.children[from:to], capacity)
		c.shift(0, -n.start(from))
	}
	return c
}

// shift records that child i has gained delta items.
func (n *node[P, T]) shift(i, delta int) {
	moved := n.children[i:]
	for j := range moved {
		moved[j].end += delta
	}
}

// insert adds an item beneath n. If n splits, it returns the right part.
func (n *node[P, T]) insert(rank int, prefix P, item T, where place) *node[P, T] {
	if n.isLeaf() {
		n.prefixes, n.items = inserted(n.prefixes, rank, prefix), inserted(n.items, rank, item)
	} else {
		i, rest := n.locate(rank)
		below := own(n.epoch, &n.children[i].node)
		right := below.insert(rest, prefix, item, where)
		n.prefixes[i] = below.prefixes[0]
		n.shift(i, 1)
		n.adopt(i, right)
	}
	return n.splitIfFull(where)
}

// splitIfFull returns the right part that it cut off n, or nil. At an end of
// the tree more of the same is likely, so the inner part stays full.
func (n *node[P, T]) splitIfFull(where place) (right *node[P, T]) {
	width := n.width()
	if width < maxWidth {
		return nil
	}
	if where == inside {
		half := width / 2
		right = n.copy(n.epoch, half, width, width-half+1)
		*n = *n.copy(n.epoch, 0, half, half+1)
		return right
	}
	keep := 1
	if where == atEnd {
		keep = width - 1
	}
	right = n.copy(n.epoch, keep, width, maxWidth)
	n.cut(keep, width)
	return right
}

// adopt places right, if it was split off child i, after that child.
func (n *node[P, T]) adopt(i int, right *node[P, T]) {
	if right == nil {
		return
	}
	n.prefixes = inserted(n.prefixes, i+1, right.prefixes[0])
	n.children = inserted(n.children, i+1, child[P, T]{right, n.children[i].end})
	n.children[i].end -= right.count()
}

// cut drops slots [from, to), and leaves the counts to the caller.
func (n *node[P, T]) cut(from, to int) {
	n.prefixes = slices.Delete(n.prefixes, from, to)
	if n.isLeaf() {
		n.items = slices.Delete(n.items, from, to)
	} else {
		n.children = slices.Delete(n.children, from, to)
	}
}

// deleteRun removes up to limit items from rank on, as far as one leaf goes,
// and returns how many. It may leave n narrow or empty, for its parent to mend.
func (n *node[P, T]) deleteRun(rank, limit int) int {
	if n.isLeaf() {
		to := rank + limit
		if rank < n.width() {
			to = min(to, n.width())
		}
		n.cut(rank, to)
		return to - rank
	}
	i, rest := n.locate(rank)
	below := own(n.epoch, &n.children[i].node)
	deleted := below.deleteRun(rest, limit)
	n.shift(i, -deleted)
	if below.width() == 0 {
		n.cut(i, i+1)
		return deleted
	}
	n.prefixes[i] = below.prefixes[0]
	if below.width() < minWidth && n.width() > 1 {
		n.join(min(i, n.width()-2))
	}
	return deleted
}

// join merges children i and i+1, and splits the result evenly if it is too wide.
func (n *node[P, T]) join(i int) {
	left, right := own(n.epoch, &n.children[i].node), n.children[i+1].node
	width, count := left.width(), left.count()
	left.prefixes = joined(left.prefixes, right.prefixes)
	if left.isLeaf() {
		left.items = joined(left.items, right.items)
	} else {
		left.children = joined(left.children, right.children)
		left.shift(width, count)
	}
	n.children[i].end = n.children[i+1].end
	n.cut(i+1, i+2)
	n.adopt(i, left.splitIfFull(inside))
}

// walk yields ranks [from, to) of n, and reports whether to go on.
func (n *node[P, T]) walk(from, to int, backward bool, yield func(T) bool) bool {
	first, last := from, to-1
	if !n.isLeaf() {
		first, _ = n.locate(first)
		last, _ = n.locate(last)
	}
	i, step := first, 1
	if backward {
		i, step = last, -1
	}
	for ; first <= i && i <= last; i += step {
		if n.isLeaf() {
			if !yield(n.items[i]) {
				return false
			}
			continue
		}
		start, below := n.start(i), n.children[i]
		if !below.node.walk(max(from, start)-start, min(to, below.end)-start, backward, yield) {
			return false
		}
	}
	return true
}

// leaves yields the items of each leaf beneath n, and reports whether to go on.
func (n *node[P, T]) leaves(yield func([]T) bool) bool {
	for _, below := range n.children {
		if !below.node.leaves(yield) {
			return false
		}
	}
	return !n.isLeaf() || yield(n.items)
}

// resized returns a copy of s with at least that capacity.
func resized[E any](s []E, capacity int) []E {
	return append(slices.Grow([]E(nil), capacity), s...)
}

func inserted[E any](s []E, i int, e E) []E {
	if len(s) == cap(s) {
		s = resized(s, min(len(s)+min(max(len(s), 1), growthSlots), maxWidth))
	}
	s = s[:len(s)+1]
	copy(s[i+1:], s[i:])
	s[i] = e
	return s
}

func joined[E any](left, right []E) []E {
	if width := len(left) + len(right); width > cap(left) {
		left = resized(left, width)
	}
	return append(left, right...)
}
