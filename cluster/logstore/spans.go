package logstore

import (
	"slices"
	"sort"
)

// span is a run of entries with consecutive indexes and one term.
type span struct{ first, last, term uint64 }

// spans says which entries the log has. They are sorted and do not overlap.
// There is one for each term and each gap that a snapshot install left.
type spans []span

func (s spans) first() uint64 {
	if len(s) == 0 {
		return 0
	}
	return s[0].first
}

func (s spans) last() uint64 {
	if len(s) == 0 {
		return 0
	}
	return s[len(s)-1].last
}

// search returns the position of the first span that reaches index.
func (s spans) search(index uint64) int {
	return sort.Search(len(s), func(i int) bool { return s[i].last >= index })
}

// term returns the term of the entry at index, if there is one.
func (s spans) term(index uint64) (term uint64, ok bool) {
	if i := s.search(index); i < len(s) && s[i].first <= index {
		return s[i].term, true
	}
	return 0, false
}

// add notes an entry, in place of any at its index.
func (s *spans) add(index, term uint64) {
	s.remove(index, index)
	i := s.search(index)
	if i > 0 && (*s)[i-1].last+1 == index && (*s)[i-1].term == term {
		(*s)[i-1].last = index
		return
	}
	*s = slices.Insert(*s, i, span{index, index, term})
}

// remove forgets the entries from first to last inclusive.
func (s *spans) remove(first, last uint64) {
	from := s.search(first)
	to := from
	kept := make([]span, 0, 2)
	for ; to < len(*s) && (*s)[to].first <= last; to++ {
		cut := (*s)[to]
		if cut.first < first {
			kept = append(kept, span{cut.first, first - 1, cut.term})
		}
		if cut.last > last {
			kept = append(kept, span{last + 1, cut.last, cut.term})
		}
	}
	*s = slices.Replace(*s, from, to, kept...)
}
