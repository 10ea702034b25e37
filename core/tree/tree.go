// Package tree is a counted, copy-on-write B+tree: the one structure beneath
// the keyspace, every collection and the line of waiters.
//
// A [Tree] is a sequence addressed by rank, and a [Sorted] one can be searched
// as well. Every operation on one item takes O(log n). Items that arrive at
// either end fill their nodes completely, so sorted input loads densely.
//
// Every change names an [Epoch], and alters only nodes made in that epoch; it
// copies the others. So a copy of the Tree struct is a snapshot, safe to read
// from any goroutine, provided that later changes name a new epoch. The same
// goes for a Tree held by value in the item of another.
//
// No result depends on the shape of the tree, only on its items.
package tree

import "iter"

// An Epoch is the period between two snapshots.
type Epoch uint64

// A Tree is a sequence of items of type T, each with a prefix of type P.
// The zero value is empty. A rank out of range panics.
type Tree[P, T any] struct {
	root *node[P, T] // nil if empty
}

// A Sequence is a Tree whose items need no prefix.
type Sequence[T any] = Tree[struct{}, T]

// Len returns the number of items.
func (t *Tree[P, T]) Len() int {
	if t.root == nil {
		return 0
	}
	return t.root.count()
}

// At returns the item of that rank.
func (t *Tree[P, T]) At(rank int) T {
	n := t.root
	for !n.isLeaf() {
		var i int
		i, rank = n.locate(rank)
		n = n.children[i].node
	}
	return n.items[rank]
}

// FirstPrefix returns the prefix of the first item, in O(1).
func (t *Tree[P, T]) FirstPrefix() (prefix P, ok bool) {
	if t.root == nil {
		return prefix, false
	}
	return t.root.prefixes[0], true
}

// Edit returns the item of that rank, to be altered before the next change.
func (t *Tree[P, T]) Edit(epoch Epoch, rank int) *T {
	n := own(epoch, &t.root)
	for !n.isLeaf() {
		var i int
		i, rank = n.locate(rank)
		n = own(epoch, &n.children[i].node)
	}
	return &n.items[rank]
}

// Insert adds an item that takes the given rank, from 0 to Len.
func (t *Tree[P, T]) Insert(epoch Epoch, rank int, prefix P, item T) {
	if t.root == nil {
		t.root = &node[P, T]{epoch: epoch}
	}
	where := inside
	switch rank {
	case t.Len():
		where = atEnd
	case 0:
		where = atStart
	}
	left := own(epoch, &t.root)
	if right := left.insert(rank, prefix, item, where); right != nil {
		t.root = branchOver(epoch, left, right)
	}
}

// Delete removes the items whose ranks are in [from, to).
func (t *Tree[P, T]) Delete(epoch Epoch, from, to int) {
	if from == 0 && to == t.Len() {
		t.root = nil
		return
	}
	for from < to {
		to -= own(epoch, &t.root).deleteRun(from, to-from)
		for len(t.root.children) == 1 {
			t.root = t.root.children[0].node
		}
	}
}

// All yields every item in order. The tree must not change meanwhile.
func (t *Tree[P, T]) All() iter.Seq[T] { return t.Range(0, t.Len(), false) }

// Leaves yields every item in order, as many at a time as lie together, for
// looking only. The tree must not change meanwhile.
func (t *Tree[P, T]) Leaves() iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		if t.root != nil {
			t.root.leaves(yield)
		}
	}
}

// Range yields the items whose ranks are in [from, to), the last first if
// backward. The tree must not change meanwhile.
func (t *Tree[P, T]) Range(from, to int, backward bool) iter.Seq[T] {
	return func(yield func(T) bool) {
		if from < to {
			t.root.walk(from, to, backward, yield)
		}
	}
}
