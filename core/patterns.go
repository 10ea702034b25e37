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

// A nameFilter matches names against a glob pattern, until that is too much work.
type nameFilter struct {
	pattern   string
	stepsLeft int
}

func newNameFilter(pattern string) nameFilter { return nameFilter{pattern, spareGlobSteps} }

func (f *nameFilter) match(name string) bool {
	if f.stepsLeft < 0 {
		return false
	}
	f.stepsLeft += globStepsPerByte * len(name)
	return glob.MatchWithin(f.pattern, name, &f.stepsLeft)
}

// finish charges for the spare steps taken, and reports if the filter gave up,
// so that its answers are worthless.
func (f *nameFilter) finish(out *reply.Writer) error {
	out.Steps += max(spareGlobSteps-f.stepsLeft, 0)
	if f.stepsLeft < 0 {
		return errPatternTooCostly
	}
	return nil
}

// matching returns the names that match a glob pattern, unless that is too much work.
func matching(v *store.View, names namespace, pattern string, out *reply.Writer) ([]string, error) {
	filter := newNameFilter(pattern)
	found := slices.Collect(names(v, filter.match))
	return found, filter.finish(out)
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
		found, err := matching(v, names, pattern, out)
		if err != nil {
			return err
		}
		slices.Sort(found)
		return writeStrings(out, reply.Array, slices.Values(found))
	}
}
