package waiters

import "iter"

// Lengths yields each line of a space that has a waiter, and how many it has.
func (r *Room) Lengths(space Space) iter.Seq2[Line, int] {
	return func(yield func(Line, int) bool) {
		for q := range r.lines.All() {
			head := q.queue.At(0).waiter
			if head.Space == space && !yield(Line{head.DB, space, q.name}, q.queue.Len()) {
				return
			}
		}
	}
}

// Front yields the first n in a line.
func (r *Room) Front(line Line, n int) iter.Seq[*Waiter] {
	return func(yield func(*Waiter) bool) {
		q := r.lines.get(line.prefix(), line.Name)
		for p := range q.Range(0, min(n, q.Len()), false) {
			if !yield(p.waiter) {
				return
			}
		}
	}
}
