package core

import (
	"errors"
	"fmt"
	"strings"

	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

const (
	inputsSyntax   = "numkeys key [key ...]"
	weightedSyntax = inputsSyntax + " [WEIGHTS weight [weight ...]] [AGGREGATE SUM|MIN|MAX]"
)

var destinationThenCounted = command.Keys{First: 1, Last: 1, Step: 1, CountAt: 2}

var sortedAlgebraCommands = []spec{
	{Name: "zinter", Arity: -3, Keys: countedKeys, Read: sortedIntersection.give,
		Syntax: weightedSyntax + " [WITHSCORES]", Summary: "Gives the members that all of the sets or sorted sets have, with their scores combined."},
	{Name: "zunion", Arity: -3, Keys: countedKeys, Read: sortedUnion.give,
		Syntax: weightedSyntax + " [WITHSCORES]", Summary: "Gives the members that any of the sets or sorted sets has, with their scores combined."},
	{Name: "zdiff", Arity: -3, Keys: countedKeys, Read: sortedDifference.give,
		Syntax: inputsSyntax + " [WITHSCORES]", Summary: "Gives the members of the first set or sorted set that none of the others has."},
	{Name: "zintercard", Arity: -3, Keys: countedKeys, Read: zintercard,
		Syntax: inputsSyntax + " [LIMIT limit]", Summary: "Counts the members that all of the sets or sorted sets have."},
	{Name: "zinterstore", Arity: -4, Flags: grows, Keys: destinationThenCounted, Write: sortedIntersection.store,
		Syntax: "destination " + weightedSyntax, Summary: "Stores the members that all of the sets or sorted sets have, with their scores combined."},
	{Name: "zunionstore", Arity: -4, Flags: grows, Keys: destinationThenCounted, Write: sortedUnion.store,
		Syntax: "destination " + weightedSyntax, Summary: "Stores the members that any of the sets or sorted sets has, with their scores combined."},
	{Name: "zdiffstore", Arity: -4, Flags: grows, Keys: destinationThenCounted, Write: sortedDifference.store,
		Syntax: "destination " + inputsSyntax, Summary: "Stores the members of the first set or sorted set that none of the others has."},
}

var errWeight = errors.New("ERR weight value is not a float")

// combinationOptions says which options a command takes.
type combinationOptions struct{ weights, withScores, limit bool }

// A sortedOperation makes one sorted set of several.
type sortedOperation struct {
	combine     func(*combination) (*value.SortedSet, error)
	mostMembers func(*combination) int // of the result
	weighs      bool                   // it takes WEIGHTS and AGGREGATE
	storeEvent  string
}

var (
	sortedIntersection = sortedOperation{(*combination).intersection, (*combination).fewestMembers, true, "zinterstore"}
	sortedUnion        = sortedOperation{(*combination).union, (*combination).allMembers, true, "zunionstore"}
	sortedDifference   = sortedOperation{(*combination).difference, (*combination).firstMembers, false, "zdiffstore"}
)

func (op sortedOperation) run(v *store.View, c *combination) (*value.SortedSet, error) {
	if err := affordCombining(v, op.mostMembers(c)); err != nil {
		return nil, err
	}
	return op.combine(c)
}

func (op sortedOperation) give(v *store.View, args []string, out *reply.Writer) error {
	c, err := parseCombination(v, args[0], args[1:], combinationOptions{weights: op.weighs, withScores: true})
	if err != nil {
		return err
	}
	result, err := op.run(v, c)
	if err != nil {
		return err
	}
	return writeScored(out, result.All(), scoredIf(c.withScores))
}

func (op sortedOperation) store(tx *store.Tx, args []string, out *reply.Writer) error {
	c, err := parseCombination(&tx.View, args[0], args[2:], combinationOptions{weights: op.weighs})
	if err != nil {
		return err
	}
	result, err := op.run(&tx.View, c)
	if err != nil {
		return err
	}
	return storeResult(tx, args[1], result, store.SortedSetEvent, op.storeEvent, out)
}

func zintercard(v *store.View, args []string, out *reply.Writer) error {
	c, err := parseCombination(v, args[0], args[1:], combinationOptions{limit: true})
	if err != nil {
		return err
	}
	c.inputs = value.Distinct(c.inputs)
	c.smallestFirst()
	out.Int(countUpTo(c.common(), c.limit))
	return nil
}

// parseCombination reads numkeys and all that follows it.
func parseCombination(v *store.View, commandName string, args []string, takes combinationOptions) (*combination, error) {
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
		c.inputs[i] = weighted{input, name, 1}
	}
	return c, c.parseOptions(args[count:], takes)
}

func (c *combination) parseOptions(args []string, takes combinationOptions) (err error) {
	for len(args) > 0 && err == nil {
		switch option, rest := args[0], args[1:]; {
		case takes.weights && is(option, "weights") && len(rest) >= len(c.inputs):
			args, err = rest[len(c.inputs):], c.parseWeights(rest)
		case takes.weights && is(option, "aggregate") && len(rest) > 0:
			args, err = rest[1:], c.parseAggregate(rest[0])
		case takes.withScores && is(option, "withscores"):
			args, c.withScores = rest, true
		case takes.limit && is(option, "limit") && len(rest) > 0:
			args = rest[1:]
			c.limit, err = parseIntFrom(rest[0], 0, errLimitNegative)
		default:
			err = errSyntax
		}
	}
	return err
}

func (c *combination) parseWeights(args []string) error {
	for i := range c.inputs {
		var ok bool
		if c.inputs[i].weight, ok = parseFloat(args[i]); !ok {
			return errWeight
		}
	}
	return nil
}

func (c *combination) parseAggregate(arg string) error {
	switch {
	case is(arg, "sum"):
		c.aggregate = sumOf
	case is(arg, "min"):
		c.aggregate = minOf
	case is(arg, "max"):
		c.aggregate = maxOf
	default:
		return errSyntax
	}
	return nil
}
