package tree

import "iter"

// A Cursor is a place in a dictionary's order: the leading bits of a Hash. It
// means the same in every copy of the dictionary, whatever has changed since.
type Cursor uint64

// cursorBits keeps a cursor exact in the clients that hold it in a double.
const cursorBits = 53

// Scan returns count items of a dictionary from a cursor on, and any more that
// no cursor tells from the last of them. The next cursor is 0 at the end.
func (t *Sorted[T]) Scan(cursor Cursor, count int) (items iter.Seq[T], next Cursor) {
	from, to := t.rankAt(cursor), t.Len()
	if count < to-from {
		after := Cursor(Hash(t.At(from+count-1).Name())>>(64-cursorBits)) + 1
		if to = t.rankAt(after); to < t.Len() {
			next = after
		}
	}
	return t.Range(from, to, false), next
}

func (t *Sorted[T]) rankAt(cursor Cursor) int {
	if cursor >= 1<<cursorBits {
		return t.Len()
	}
	return t.CountBelow(uint64(cursor) << (64 - cursorBits))
}
