package core

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

const sortedStoreSyntax = "destination numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE SUM|MIN|MAX]"

var destinationThenCounted = command.Keys{First: 1, Last: 1, Step: 1, CountAt: 2}

var sortedStoreCommands = []spec{
	{Name: "zinterstore", Arity: -4, Flags: grows, Keys: destinationThenCounted, Write: storeSorted((*combination).intersection),
		Syntax: sortedStoreSyntax, Summary: "Stores the members that all of the sets or sorted sets have, with their scores combined."},
	{Name: "zunionstore", Arity: -4, Flags: grows, Keys: destinationThenCounted, Write: storeSorted((*combination).union),
		Syntax: sortedStoreSyntax, Summary: "Stores the members that any of the sets or sorted sets has, with their scores combined."},
}

var errWeight = errors.New("ERR weight value is not a float")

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

type weighted struct {
	scores
	weight float64
}

// weigh rounds the product, or arm64 would fuse it with a sum and differ from amd64.
func (w weighted) weigh(score float64) float64 { return float64(score * w.weight) }

// A combination is the inputs of a union or an intersection.
type combination struct {
	inputs    []weighted // the smallest first, as in Redis: the order shows in a sum's rounding
	aggregate func(total, next float64) float64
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

// parseCombination reads numkeys and all that follows it.
func parseCombination(v *store.View, commandName string, args []string) (*combination, error) {
	count, err := parseInt(args[0])
	switch args = args[1:]; {
	case err != nil:
		return nil, err
	case count < 1:
		return nil, fmt.Errorf("ERR at least 1 input key is needed for '%s' command", strings.ToLower(commandName))
	case count > int64(len(args)):
		return nil, errSyntax
	}
	c := &combination{inputs: make([]weighted, count), aggregate: sumOf}
	for i, name := range args[:count] {
		input, err := lookupScores(v, name)
		if err != nil {
			return nil, err
		}
		c.inputs[i] = weighted{input, 1}
	}
	if err := c.parseOptions(args[count:]); err != nil {
		return nil, err
	}
	slices.SortStableFunc(c.inputs, func(a, b weighted) int { return cmp.Compare(a.Len(), b.Len()) })
	return c, nil
}

func (c *combination) parseOptions(args []string) error {
	for len(args) > 0 {
		switch option, rest := args[0], args[1:]; {
		case is(option, "weights") && len(rest) >= len(c.inputs):
			for i := range c.inputs {
				var ok bool
				if c.inputs[i].weight, ok = parseFloat(rest[i]); !ok {
					return errWeight
				}
			}
			args = rest[len(c.inputs):]
		case !is(option, "aggregate") || len(rest) == 0:
			return errSyntax
		case is(rest[0], "sum"):
			c.aggregate, args = sumOf, rest[1:]
		case is(rest[0], "min"):
			c.aggregate, args = minOf, rest[1:]
		case is(rest[0], "max"):
			c.aggregate, args = maxOf, rest[1:]
		default:
			return errSyntax
		}
	}
	return nil
}

// checkRepeats refuses work that the size of the data does not bound. The
// operation visits at most visitsEach members of an input.
func (c *combination) checkRepeats(visitsEach int) error {
	named, visits := make(map[scores]int), 0
	for _, input := range c.inputs {
		// Naming a key twice only doubles the work.
		if named[input.scores]++; named[input.scores] > 2 {
			visits += min(input.Len(), visitsEach)
		}
	}
	if visits > maxRepeatedMembers {
		return errTooManyRepeats
	}
	return nil
}

func (c *combination) union() (*value.SortedSet, error) {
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
	smallest := c.inputs[0]
	if err := c.checkRepeats(smallest.Len()); err != nil {
		return nil, err
	}
	result := new(value.SortedSet)
members:
	for s := range smallest.All() {
		total := zeroIfNaN(smallest.weigh(s.Score))
		for _, other := range c.inputs[1:] {
			score, found := other.Score(s.Member)
			if !found {
				continue members
			}
			total = c.aggregate(total, other.weigh(score))
		}
		result.Set(s.Member, total)
	}
	return result, nil
}

func storeSorted(combine func(*combination) (*value.SortedSet, error)) writeHandler {
	return func(tx *store.Tx, args []string, out *reply.Writer) error {
		c, err := parseCombination(&tx.View, args[0], args[2:])
		if err != nil {
			return err
		}
		result, err := combine(c)
		if err != nil {
			return err
		}
		if err := tx.Put(args[1], result); err != nil {
			return err
		}
		out.Int(int64(result.Len()))
		return nil
	}
}
