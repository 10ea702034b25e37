package core

import (
	"errors"
	"iter"
	"math"
	"slices"

	"holdfast/core/random"
)

var errDrawOutOfRange = errors.New("ERR value is out of range")

// A pool is a collection that can be drawn from.
type pool[T any] interface {
	Len() int
	At(rank int) T
	All() iter.Seq[T]
}

// A draw is what SRANDMEMBER, HRANDFIELD and ZRANDMEMBER ask for.
type draw struct {
	single bool  // there is no count, and the reply is no array
	count  int64 // if negative, elements may repeat
	paired bool  // each comes with its value or score
}

// parseDraw reads what follows the key. pairing is the option for pairs, if the command has one.
func parseDraw(args []string, pairing string) (d draw, err error) {
	switch {
	case len(args) == 0:
		return draw{single: true}, nil
	case len(args) > 1 && pairing == "":
		return d, errSyntax
	}
	d.paired = len(args) > 1
	switch d.count, err = parseIntBetween(args[0], -math.MaxInt64, math.MaxInt64); {
	case err != nil || !d.paired:
		return d, err
	case len(args) > 2 || !is(args[1], pairing):
		return d, errSyntax
	case max(d.count, -d.count) > math.MaxInt64/2:
		return d, errDrawOutOfRange
	}
	return d, nil
}

func drawOne[T any](from pool[T], chance *random.Source) (element T, found bool) {
	if from.Len() == 0 {
		return element, false
	}
	return from.At(chance.Below(from.Len())), true
}

// drawMany draws up to count distinct elements, or exactly -count that may repeat.
func drawMany[T any](from pool[T], count int64, chance *random.Source) ([]T, error) {
	switch {
	case count >= 0 || from.Len() == 0:
		return drawDistinct(from, int(max(count, 0)), chance), nil
	case count < -maxRepeatedDraws:
		return nil, errTooManyDraws
	}
	drawn := make([]T, -count)
	for i := range drawn {
		drawn[i], _ = drawOne(from, chance)
	}
	return drawn, nil
}

func drawDistinct[T any](from pool[T], count int, chance *random.Source) []T {
	if count >= from.Len() {
		return slices.Collect(from.All())
	}
	drawn := make([]T, count)
	for i, rank := range chance.Distinct(count, from.Len()) {
		drawn[i] = from.At(rank)
	}
	return drawn
}
