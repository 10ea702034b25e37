package core

import (
	"errors"
	"math"
	"slices"
	"strconv"
)

// An option is a keyword that a command takes at most once, in any order.
type option struct {
	keyword    string
	takesValue bool
	given      bool
	value      string
}

func flag(keyword string) option   { return option{keyword: keyword} }
func valued(keyword string) option { return option{keyword: keyword, takesValue: true} }

// parseOptions fills in the options that args give.
func parseOptions(args []string, options ...*option) error {
	for len(args) > 0 {
		i := slices.IndexFunc(options, func(o *option) bool { return is(args[0], o.keyword) })
		if i < 0 || options[i].given || options[i].takesValue && len(args) == 1 {
			return errSyntax
		}
		o := options[i]
		if o.given, args = true, args[1:]; o.takesValue {
			o.value, args = args[0], args[1:]
		}
	}
	return nil
}

// atLeast returns an option's integer, or fallback if it was not given.
func (o option) atLeast(lowest, fallback int64) (int64, error) {
	if !o.given {
		return fallback, nil
	}
	return parseAtLeast(o.keyword, o.value, lowest)
}

// parseAtLeast reads an integer, and names it in the error.
func parseAtLeast(name, arg string, lowest int64) (int64, error) {
	n, err := parseInt(arg)
	if err != nil || n < lowest {
		return 0, errors.New("ERR " + name + " must be an integer from " +
			strconv.FormatInt(lowest, 10) + " to " + strconv.FormatInt(math.MaxInt64, 10))
	}
	return n, nil
}

// atMostOne returns the option that was given, if any, of several that exclude each other.
func atMostOne(options ...option) (given option, ok bool) {
	for _, o := range options {
		if o.given {
			if given.given {
				return given, false
			}
			given = o
		}
	}
	return given, true
}
