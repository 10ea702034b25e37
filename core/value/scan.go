package value

import "holdfast/core/tree"

// The Scan methods visit about count elements from a cursor on, and return the
// next cursor, as tree.Sorted.Scan describes.

// Scan visits fields.
func (h *HashView) Scan(cursor tree.Cursor, count int, visit func(name, value string)) tree.Cursor {
	fields, next := h.fields.Scan(cursor, count)
	for f := range fields {
		visit(f.Name(), f.value())
	}
	return next
}

// Scan visits members.
func (s *SetView) Scan(cursor tree.Cursor, count int, visit func(member string)) tree.Cursor {
	members, next := s.members.Scan(cursor, count)
	for member := range members {
		visit(member.Name())
	}
	return next
}

// Scan visits members, in no order of score.
func (z *SortedSetView) Scan(cursor tree.Cursor, count int, visit func(Scored)) tree.Cursor {
	members, next := z.byName.Scan(cursor, count)
	for s := range members {
		visit(s)
	}
	return next
}
