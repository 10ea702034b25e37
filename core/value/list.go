package value

import (
	"iter"

	"holdfast/core/piecewise"
	"holdfast/core/record"
	"holdfast/core/tree"
)

const listElementBytes = 24

// An End is one of a list's two.
type End bool

// The ends. Index 0 is on the left.
const (
	Left  End = false
	Right End = true
)

// A ListView looks at a List.
type ListView struct{ elements tree.Sequence[string] }

// Len returns the number of elements.
func (l *ListView) Len() int { return l.elements.Len() }

// At returns the element at an index.
func (l *ListView) At(index int) string { return l.elements.At(index) }

// Range yields the elements at [from, to), beginning at the given end.
func (l *ListView) Range(from, to int, start End) iter.Seq[string] {
	return l.elements.Range(from, to, start == Right)
}

// Outermost returns the range of the count elements at one end.
func (l *ListView) Outermost(end End, count int) (from, to int) {
	if end == Left {
		return 0, count
	}
	return l.Len() - count, l.Len()
}

// Find yields the indexes of element among the first count from the given end.
func (l *ListView) Find(element string, start End, count int) iter.Seq[int] {
	return func(yield func(int) bool) {
		from, to := l.Outermost(start, count)
		index, step := from, 1
		if start == Right {
			index, step = to-1, -1
		}
		for candidate := range l.Range(from, to, start) {
			if candidate == element && !yield(index) {
				return
			}
			index += step
		}
	}
}

// A List is a sequence of strings.
type List struct {
	ListView
	ledger
}

// Kind implements Value.
func (l *List) Kind() Kind { return KindList }

// Push adds an element at one end.
func (l *List) Push(end End, element string) {
	index, _ := l.Outermost(end, 0)
	l.Insert(index, element)
}

// Insert adds an element that takes the given index, from 0 to Len.
func (l *List) Insert(index int, element string) {
	l.elements.Insert(l.epoch, index, struct{}{}, piecewise.Clone(element))
	l.note(listElementBytes + len(element))
}

// Set replaces the element at an index.
func (l *List) Set(index int, element string) {
	slot := l.elements.Edit(l.epoch, index)
	l.note(len(element) - len(*slot))
	*slot = piecewise.Clone(element)
}

// Pop takes the element at one end of a list that is not empty.
func (l *List) Pop(end End) string {
	from, to := l.Outermost(end, 1)
	element := l.At(from)
	l.RemoveRange(from, to)
	return element
}

// RemoveRange deletes the elements at [from, to).
func (l *List) RemoveRange(from, to int) {
	for element := range l.elements.Range(from, to, false) {
		l.note(-listElementBytes - len(element))
	}
	l.elements.Delete(l.epoch, from, to)
}

// RemoveEqual deletes up to limit copies of element, those nearest to start
// first, and returns how many.
func (l *List) RemoveEqual(element string, start End, limit int) (removed int) {
	// Each round passes over other elements, then deletes one run of copies.
	for passed := 0; removed < limit && passed < l.Len(); {
		run := 0
		from, to := l.Outermost(!start, l.Len()-passed)
		for candidate := range l.elements.Range(from, to, start == Right) {
			if candidate == element && removed+run < limit {
				run++
			} else if run == 0 {
				passed++
			} else {
				break
			}
		}
		from = passed
		if start == Right {
			from = l.Len() - passed - run
		}
		l.RemoveRange(from, from+run)
		removed += run
	}
	return removed
}

// Encode implements Value.
func (l *List) Encode(w *record.Writer) { encodeElements(w, &l.elements, w.String) }

func (l *List) decodeElement(d *Decoder) { l.Push(Right, d.In.Borrow(&d.text)) }
