package core

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

const sortSyntax = "key [BY pattern] [LIMIT offset count] [GET pattern [GET pattern ...]] [ASC|DESC] [ALPHA]"

var sortCommands = []spec{
	{Name: "sort", Arity: -2, Flags: grows, Keys: firstKey, Write: sortAndStore, Growth: sortGrowth,
		Syntax: sortSyntax + " [STORE destination]", Summary: "Sorts a list, a set or a sorted set, and gives or stores the result."},
	{Name: "sort_ro", Arity: -2, Keys: firstKey, Read: sortReadOnly,
		Syntax: sortSyntax, Summary: "Sorts a list, a set or a sorted set, and gives the result."},
}

var errSortScore = errors.New("ERR One or more scores can't be converted into double")

// A sorting is one call of SORT.
type sorting struct {
	by                          *sortPattern // nil: by the elements themselves
	gets                        []sortPattern
	offset, count               int64 // a negative count: all
	descending, alpha, unsorted bool
	destination                 option
	lookups                     sortLookups
}

func parseSorting(args []string, mayStore bool) (s sorting, err error) {
	s.count = -1
	for i := 0; i < len(args) && err == nil; i++ {
		switch arg, left := args[i], len(args)-i-1; {
		case is(arg, "asc") || is(arg, "desc"):
			s.descending = is(arg, "desc")
		case is(arg, "alpha"):
			s.alpha = true
		case is(arg, "limit") && left >= 2:
			if s.offset, err = parseInt(args[i+1]); err == nil {
				s.count, err = parseInt(args[i+2])
			}
			i += 2
		case is(arg, "store") && left >= 1 && mayStore:
			i++
			s.destination = option{given: true, value: args[i]}
		case is(arg, "by") && left >= 1:
			i++
			s.by = new(parseSortPattern(args[i]))
			s.unsorted = s.unsorted || !s.by.starred
		case is(arg, "get") && left >= 1:
			i++
			s.gets = append(s.gets, parseSortPattern(args[i]))
		default:
			err = errSyntax
		}
	}
	if s.gets == nil {
		s.gets = []sortPattern{{itself: true}}
	}
	return s, err
}

func sortReadOnly(v *store.View, args []string, out *reply.Writer) error {
	s, err := parseSorting(args[2:], false)
	if err != nil {
		return err
	}
	return s.write(v, args[1], out)
}

func sortAndStore(tx *store.Tx, args []string, out *reply.Writer) error {
	s, err := parseSorting(args[2:], true)
	if err != nil {
		return err
	}
	if !s.destination.given {
		return s.write(&tx.View, args[1], out)
	}
	results, err := s.run(&tx.View, args[1])
	if err != nil {
		return err
	}
	list := new(value.List)
	for _, r := range results {
		list.Push(value.Right, r.text)
	}
	return storeResult(tx, s.destination.value, list, store.ListEvent, "sortstore", out)
}

func sortGrowth(_ *State, args []string) growth {
	return growsUnless(!slices.ContainsFunc(args[2:], func(arg string) bool { return is(arg, "store") }))
}

func (s *sorting) write(v *store.View, name string, out *reply.Writer) error {
	results, err := s.run(v, name)
	if err != nil {
		return err
	}
	out.Array(len(results))
	for _, r := range results {
		writeOptional(out, r.text, r.found)
	}
	return nil
}

// run returns what each pattern of GET gives for each chosen element.
func (s *sorting) run(v *store.View, name string) ([]lookedUp, error) {
	if err := s.permit(v.Caller()); err != nil {
		return nil, err
	}
	s.lookups.view = v
	elements, err := s.choose(v, name)
	if err != nil {
		return nil, err
	}
	if len(elements)*len(s.gets)*sortLookupBytes > v.LargestBytes() {
		return nil, errSortTooLarge
	}
	results := make([]lookedUp, 0, len(elements)*len(s.gets))
	for _, element := range elements {
		for i := range s.gets {
			result, err := s.lookups.get(&s.gets[i], element)
			if err != nil {
				return nil, err
			}
			results = append(results, result)
		}
	}
	return results, nil
}

// choose returns the elements within LIMIT, in their final order.
func (s *sorting) choose(v *store.View, name string) ([]string, error) {
	if set, err := v.Set(name); err == nil {
		if s.unsorted { // a set has no order to keep
			s.by, s.alpha = nil, true
		}
		return s.order(slices.Collect(set.All()))
	}
	length, between, err := rankedElements(v, name)
	if err != nil {
		return nil, err
	}
	if !s.unsorted {
		return s.order(between(0, length))
	}
	from, to := s.limit(length)
	if !s.descending {
		return between(from, to), nil
	}
	elements := between(length-to, length-from)
	slices.Reverse(elements)
	return elements, nil
}

// rankedElements gives access to a list or a sorted set by ranges of ranks.
func rankedElements(v *store.View, name string) (length int, between func(from, to int) []string, err error) {
	if l, err := v.List(name); err == nil {
		return l.Len(), func(from, to int) []string { return slices.Collect(l.Range(from, to, value.Left)) }, nil
	}
	z, err := v.SortedSet(name)
	return z.Len(), func(from, to int) (members []string) {
		for m := range z.Range(from, to, false) {
			members = append(members, m.Member)
		}
		return members
	}, err
}

func (s *sorting) limit(length int) (from, to int) {
	from = int(min(max(s.offset, 0), int64(length)))
	if s.count < 0 {
		return from, length
	}
	return from, from + int(min(s.count, int64(length-from)))
}

// A weighed element sorts by its score, then its weight, then itself. So no two
// that differ are tied.
type weighed struct {
	score           float64
	weight, element string
}

func (a weighed) compare(b weighed) int {
	if a.score != b.score {
		return cmp.Compare(a.score, b.score)
	}
	return cmp.Or(strings.Compare(a.weight, b.weight), strings.Compare(a.element, b.element))
}

func (s *sorting) weigh(element string) (w weighed, err error) {
	w.element = element
	weight := lookedUp{element, true}
	if s.by != nil {
		weight, err = s.lookups.get(s.by, element)
	}
	switch {
	case err != nil:
	case !s.alpha:
		w.score, err = parseSortScore(weight.text)
	case !weight.found:
		w.score = math.Inf(-1) // before the empty string too
	case s.by != nil:
		w.weight = weight.text
	}
	return w, err
}

// parseSortScore is as lax as Redis is here: the text ends at a NUL, may start
// with white space, and means 0 if empty.
func parseSortScore(text string) (float64, error) {
	if text, _, _ = strings.Cut(text, "\x00"); text == "" {
		return 0, nil
	}
	score, ok := parseFloat(strings.TrimLeft(text, " \t\n\v\f\r"))
	if !ok {
		return 0, errSortScore
	}
	return score, nil
}

// order sorts elements, and returns those within LIMIT.
func (s *sorting) order(elements []string) (_ []string, err error) {
	all := make([]weighed, len(elements))
	for i, element := range elements {
		if all[i], err = s.weigh(element); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(all, weighed.compare)
	if s.descending {
		slices.Reverse(all)
	}
	from, to := s.limit(len(all))
	for i, w := range all[from:to] {
		elements[i] = w.element
	}
	return elements[:to-from], nil
}
