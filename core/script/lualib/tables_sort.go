package lualib

import (
	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
)

func tableSort(c interp.Call) {
	s := sorter{Call: c, table: c.Table(1)}
	if c.Has(2) {
		s.order = c.Callback(2)
	}
	s.sort(1, s.table.Len())
}

// A sorter makes the comparisons of Lua 5.1's quicksort in their order, which
// decides where equal elements end up. Each is charged, so the quadratic worst
// case ends with the budget.
type sorter struct {
	interp.Call
	table *lua.Table
	order lua.Value // nil for <
}

func (s *sorter) sort(low, high int) {
	for low < high {
		middle := (low + high) / 2
		s.putInOrder(low, high)
		if high-low == 1 {
			return
		}
		if !s.putInOrder(low, middle) {
			s.putInOrder(middle, high)
		}
		if high-low == 2 {
			return
		}
		// Recursing into the smaller part keeps the depth logarithmic.
		if split := s.partition(low, middle, high); split-low < high-split {
			s.sort(low, split-1)
			low = split + 1
		} else {
			s.sort(split+1, high)
			high = split - 1
		}
	}
}

// partition parts the range around the element at middle, and returns its new place.
func (s *sorter) partition(low, middle, high int) int {
	pivot := s.at(middle)
	s.swap(middle, high-1)
	up, down := low, high-1
	for {
		for up++; s.less(s.at(up), pivot); up++ {
			s.checkInside(up <= high)
		}
		for down--; s.less(pivot, s.at(down)); down-- {
			s.checkInside(down >= low)
		}
		if down < up {
			s.swap(high-1, up)
			return up
		}
		s.swap(up, down)
	}
}

func (s *sorter) checkInside(inside bool) {
	if !inside {
		s.Fail("invalid order function for sorting")
	}
}

func (s *sorter) at(i int) lua.Value { return s.At(s.table, i) }

func (s *sorter) putInOrder(i, j int) (swapped bool) {
	if swapped = s.less(s.at(j), s.at(i)); swapped {
		s.swap(i, j)
	}
	return swapped
}

func (s *sorter) swap(i, j int) {
	a, b := s.at(i), s.at(j)
	s.SetAt(s.table, i, b)
	s.SetAt(s.table, j, a)
}

func (s *sorter) less(a, b lua.Value) bool {
	if s.order != nil {
		return lua.IsTrue(s.Apply(s.order, a, b))
	}
	s.Spend(1, 0)
	return s.Less(a, b)
}
