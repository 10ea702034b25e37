package tree

import (
	"cmp"
	"slices"
	"strings"
)

// builtWidth leaves room, or the first insertions would split every leaf.
const builtWidth = maxWidth * 3 / 4

// A Builder makes a Sorted tree of items that come in order, without a search
// for each. The tree belongs to the first epoch. The zero value is ready to use.
type Builder[T Named] struct {
	leaves []*node[uint64, T]
}

// Add appends an item, unless it does not sort after the last one.
func (b *Builder[T]) Add(prefix uint64, item T) (inOrder bool) {
	var leaf *node[uint64, T]
	if len(b.leaves) > 0 {
		leaf = b.leaves[len(b.leaves)-1]
		last := leaf.width() - 1
		order := cmp.Compare(leaf.prefixes[last], prefix)
		if order > 0 || order == 0 && strings.Compare(leaf.items[last].Name(), item.Name()) >= 0 {
			return false
		}
	}
	if leaf == nil || leaf.width() == builtWidth {
		leaf = &node[uint64, T]{prefixes: make([]uint64, 0, maxWidth), items: make([]T, 0, maxWidth)}
		b.leaves = append(b.leaves, leaf)
	}
	leaf.prefixes, leaf.items = append(leaf.prefixes, prefix), append(leaf.items, item)
	return true
}

// Tree returns the tree. The Builder must not be used again.
func (b *Builder[T]) Tree() (t Sorted[T]) {
	level := b.leaves
	for len(level) > 1 {
		var above []*node[uint64, T]
		for children := range slices.Chunk(level, maxWidth-1) {
			above = append(above, branchOver(0, children...))
		}
		level = above
	}
	if len(level) == 1 {
		t.root = level[0]
	}
	return t
}
