package tree

import (
	"math/bits"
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
	leaf, i, rank := t.seek(prefix, name)
	if leaf == nil {
		return item, rank, false
	}
	return leaf.items[i], rank, true
}

// seek is Find that gives the item's leaf and slot. The leaf is nil if there is no such item.
func (t *Sorted[T]) seek(prefix uint64, name string) (leaf *node[uint64, T], i, rank int) {
	for n := t.root; n != nil; {
		lo := countBelow(n.prefixes, prefix)
		hi := lo
		for hi < n.width() && n.prefixes[hi] == prefix {
			hi++
		}
		for lo < hi {
			mid := int(uint(lo+hi) / 2)
			leaf, i := n.first(mid)
			switch order := strings.Compare(leaf.items[i].Name(), name); {
			case order == 0:
				return leaf, i, rank + n.start(mid)
			case order < 0:
				lo = mid + 1
			default:
				hi = mid
			}
		}
		if n.isLeaf() || lo == 0 {
			return nil, 0, rank + lo
		}
		rank += n.start(lo - 1)
		n = n.children[lo-1].node
	}
	return nil, 0, 0
}

// prefixesPerLine is how many fit into a line of the processor's cache.
const prefixesPerLine = 8

// countBelow returns how many of the sorted prefixes are smaller. It looks at one
// in each cache line, then at those of one line. A binary search would wait for
// the lines one after another, and mispredict half of its branches.
func countBelow(prefixes []uint64, prefix uint64) int {
	var lines, count uint64
	for i := prefixesPerLine - 1; i < len(prefixes); i += prefixesPerLine {
		_, less := bits.Sub64(prefixes[i], prefix, 0)
		lines += less
	}
	start := int(lines) * prefixesPerLine
	for _, p := range prefixes[start:min(start+prefixesPerLine-1, len(prefixes))] {
		_, less := bits.Sub64(p, prefix, 0)
		count += less
	}
	return start + int(count)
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
	leaf, i, rank := t.seek(prefix, item.Name())
	if leaf == nil {
		t.Insert(epoch, rank, prefix, item)
		return old, false
	}
	slot := &leaf.items[i]
	if leaf.epoch != epoch {
		slot = t.Edit(epoch, rank)
	}
	old, *slot = *slot, item
	return old, true
}

// first returns where the first item of slot i is. Branches hold no names, so
// that they never keep a deleted item's memory alive.
func (n *node[P, T]) first(i int) (leaf *node[P, T], slot int) {
	for !n.isLeaf() {
		n, i = n.children[i].node, 0
	}
	return n, i
}

// A Name is an item that is nothing more.
type Name string

// Name implements Named.
func (n Name) Name() string { return string(n) }
