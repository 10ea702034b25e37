package core

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"holdfast/core/store"
	"holdfast/core/value"
)

// scores is a sorted set, or a set that stands in for one.
type scores interface {
	Len() int
	Score(member string) (score float64, found bool)
	All() iter.Seq[value.Scored]
}

// unitScores gives each member of a set the score 1.
type unitScores struct{ *value.SetView }

func (s unitScores) Score(member string) (float64, bool) { return 1, s.Has(member) }

func (s unitScores) All() iter.Seq[value.Scored] {
	return func(yield func(value.Scored) bool) {
		for member := range s.SetView.All() {
			if !yield(value.Scored{Member: member, Score: 1}) {
				return
			}
		}
	}
}

func lookupScores(v *store.View, name string) (scores, error) {
	if sorted, err := v.SortedSet(name); err == nil {
		return sorted, nil
	}
	set, err := v.Set(name)
	return unitScores{set}, err
}

// A weighted is an input. Limits tell inputs apart by key, since a copy shares
// its original's scores only on the replicas that have not been restored since.
type weighted struct {
	scores
	key    string
	weight float64
}

// weigh rounds the product, or arm64 would fuse it with a sum and differ from amd64.
func (w weighted) weigh(score float64) float64 { return float64(score * w.weight) }

// A combination is the inputs of an operation on sorted sets, with its options.
type combination struct {
	inputs     []weighted
	aggregate  func(total, next float64) float64
	withScores bool
	limit      int
}

// smallestFirst orders the inputs as Redis does, which shows in a sum's rounding.
func (c *combination) smallestFirst() {
	slices.SortStableFunc(c.inputs, func(a, b weighted) int { return cmp.Compare(a.Len(), b.Len()) })
}

func (c *combination) firstMembers() int { return c.inputs[0].Len() }

func (c *combination) fewestMembers() int {
	c.smallestFirst()
	return c.firstMembers()
}

func (c *combination) allMembers() (count int) {
	for _, input := range value.Distinct(c.inputs) {
		count += input.Len()
	}
	return count
}

func sumOf(total, next float64) float64 { return zeroIfNaN(total + next) }

// minOf keeps the total if next is NaN, which the built-in min would not.
func minOf(total, next float64) float64 {
	if next < total {
		return next
	}
	return total
}

func maxOf(total, next float64) float64 { return -minOf(-total, -next) }

func zeroIfNaN(f float64) float64 {
	if math.IsNaN(f) {
		return 0
	}
	return f
}

// checkRepeats refuses work that the size of the data does not bound. The
// operation visits at most visitsEach members of an input.
func (c *combination) checkRepeats(visitsEach int) error {
	named, visits := make(map[string]int), 0
	for _, input := range c.inputs {
		// Naming a key twice only doubles the work.
		if named[input.key]++; named[input.key] > 2 {
			visits += min(input.Len(), visitsEach)
		}
	}
	if visits > maxRepeatedMembers {
		return errTooManyRepeats
	}
	return nil
}

func (c *combination) union() (*value.SortedSet, error) {
	c.smallestFirst()
	if err := c.checkRepeats(math.MaxInt); err != nil {
		return nil, err
	}
	result := new(value.SortedSet)
	for _, input := range c.inputs {
		for s := range input.All() {
			score := zeroIfNaN(input.weigh(s.Score))
			if total, found := result.Score(s.Member); found {
				score = c.aggregate(total, score)
			}
			result.Set(s.Member, score)
		}
	}
	return result, nil
}

func (c *combination) intersection() (*value.SortedSet, error) {
	c.smallestFirst()
	if err := c.checkRepeats(c.inputs[0].Len()); err != nil {
		return nil, err
	}
	return collectScored(c.common()), nil
}

// common yields the members of the first input that all others have.
func (c *combination) common() iter.Seq[value.Scored] {
	return func(yield func(value.Scored) bool) {
		first := c.inputs[0]
	members:
		for s := range first.All() {
			s.Score = zeroIfNaN(first.weigh(s.Score))
			for _, other := range c.inputs[1:] {
				score, found := other.Score(s.Member)
				if !found {
					continue members
				}
				s.Score = c.aggregate(s.Score, other.weigh(score))
			}
			if !yield(s) {
				return
			}
		}
	}
}

// difference goes through each other input, or through what is left if that is less.
func (c *combination) difference() (*value.SortedSet, error) {
	result := collectScored(c.inputs[0].All())
	for _, other := range value.Distinct(c.inputs[1:]) {
		candidates := other.All()
		if other.Len() > result.Len() {
			candidates = slices.Values(slices.Collect(result.All()))
		}
		for s := range candidates {
			if _, found := other.Score(s.Member); found {
				result.Remove(s.Member)
			}
		}
	}
	return result, nil
}

func collectScored(members iter.Seq[value.Scored]) *value.SortedSet {
	result := new(value.SortedSet)
	for s := range members {
		result.Set(s.Member, s.Score)
	}
	return result
}
