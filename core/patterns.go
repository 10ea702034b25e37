package core

import (
	"iter"
	"slices"

	"holdfast/core/glob"
	"holdfast/core/reply"
	"holdfast/core/store"
)

// A namespace yields those of a database's names that match.
type namespace = func(v *store.View, match func(name string) bool) iter.Seq[string]

// matching returns the names that match a glob pattern, unless that is too much work.
func matching(v *store.View, names namespace, pattern string) ([]string, error) {
	stepsLeft := maxPatternSteps
	found := slices.Collect(names(v, func(name string) bool {
		if len(pattern) > freePatternBytes && stepsLeft >= 0 {
			stepsLeft -= len(pattern) * len(name)
		}
		return stepsLeft >= 0 && glob.Match(pattern, name)
	}))
	if stepsLeft < 0 {
		return nil, errPatternTooLong
	}
	return found, nil
}

// listNames makes the handler that gives the names, sorted, that match an optional pattern.
func listNames(names namespace) readHandler {
	return func(v *store.View, args []string, out *reply.Writer) error {
		pattern := "*"
		switch {
		case len(args) > 2:
			return errArity(args)
		case len(args) == 2:
			pattern = args[1]
		}
		found, err := matching(v, names, pattern)
		if err != nil {
			return err
		}
		slices.Sort(found)
		return writeStrings(out, reply.Array, slices.Values(found))
	}
}
