package tree

import (
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Named is an item of a Sorted tree.
type Named interface{ Name() string }

// A Sorted tree orders its items by prefix, then by name. Prefixes lie side by
// side, so a search touches an item only where they tie. The caller keeps the
// order, by inserting at the rank that Find gave.
type Sorted[T Named] struct {
	Tree[uint64, T]
}

// Hash returns the prefix for a tree that serves as a dictionary. Its order is
// then the same on every node, a prefix can be a SCAN cursor, and names chosen
// to collide cost only a comparison each. Random draws go by this order, so the
// function is part of the log's meaning.
func Hash(name string) uint64 { return xxhash.Sum64String(name) }

// Find returns the item with that prefix and name, and the rank that it has or would take.
func (t *Sorted[T]) Find(prefix uint64, name string) (item T, rank int, found bool) {
	for n := t.root; n != nil; {
		prefixes := n.prefixes
		lo, hi := 0, len(prefixes)
		for lo < hi {
			mid := int(uint(lo+hi) / 2)
			before := prefixes[mid] < prefix
			if prefixes[mid] == prefix {
				tied := n.first(mid)
				order := strings.Compare((*tied).Name(), name)
				if order == 0 {
					return *tied, rank + n.start(mid), true
				}
				before = order < 0
			}
			if before {
				lo = mid + 1
			} else {
				hi = mid
			}
		}
		if n.isLeaf() || lo == 0 {
			return item, rank + lo, false
		}
		rank += n.start(lo - 1)
		n = n.children[lo-1].node
	}
	return item, 0, false
}

// CountBelow returns how many items have a smaller prefix.
func (t *Sorted[T]) CountBelow(prefix uint64) int {
	_, rank, _ := t.Find(prefix, "")
	return rank
}

// Remove deletes the item with that prefix and name, and returns it.
func (t *Sorted[T]) Remove(epoch Epoch, prefix uint64, name string) (item T, found bool) {
	item, rank, found := t.Find(prefix, name)
	if found {
		t.Delete(epoch, rank, rank+1)
	}
	return item, found
}

// Put adds an item, or replaces and returns the one with its prefix and name.
func (t *Sorted[T]) Put(epoch Epoch, prefix uint64, item T) (old T, replaced bool) {
	old, rank, replaced := t.Find(prefix, item.Name())
	if replaced {
		*t.Edit(epoch, rank) = item
	} else {
		t.Insert(epoch, rank, prefix, item)
	}
	return old, replaced
}

// first returns the first item of slot i. Branches hold no names, so that they
// never keep a deleted item's memory alive.
func (n *node[P, T]) first(i int) *T {
	for !n.isLeaf() {
		n, i = n.children[i].node, 0
	}
	return &n.items[i]
}

// A Name is an item that is nothing more.
type Name string

// Name implements Named.
func (n Name) Name() string { return string(n) }
