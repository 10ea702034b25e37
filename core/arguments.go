package core

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"holdfast/core/command"
	"holdfast/core/number"
	"holdfast/core/wire"
)

var (
	errSyntax     = errors.New("ERR syntax error")
	errNotInteger = errors.New("ERR value is not an integer or out of range")
	errNotFloat   = errors.New("ERR value is not a valid float")
	errNegative   = errors.New("ERR value is out of range, must be positive")
	errOverflow   = errors.New("ERR increment or decrement would overflow")

	errTooManyKeys = errors.New("ERR Number of keys can't be greater than number of args")
)

// errArity is for counts that the table's Arity cannot express.
func errArity(args []string) error { return command.WrongArity(strings.ToLower(args[0])) }

// is reports whether arg is an ASCII keyword, in any letter case. Comparing
// lengths keeps out the other letters that Unicode folds to ASCII.
func is(arg, keyword string) bool { return len(arg) == len(keyword) && strings.EqualFold(arg, keyword) }

// quotable returns as much of arg as Redis repeats at the end of an error, on one line.
func quotable(arg string) string {
	arg, _, _ = strings.Cut(arg, "\x00")
	return strings.NewReplacer("\r", " ", "\n", " ").Replace(strings.TrimRight(arg, "\r\n"))
}

func parseInt(arg string) (int64, error) {
	n, ok := number.ParseInt([]byte(arg))
	if !ok {
		return 0, errNotInteger
	}
	return n, nil
}

// parseIntOr is parseInt with another error.
func parseIntOr(arg string, invalid error) (int64, error) {
	n, err := parseInt(arg)
	if err != nil {
		return 0, invalid
	}
	return n, nil
}

func parseIntBetween(arg string, lowest, highest int64) (int64, error) {
	n, err := parseInt(arg)
	if err == nil && (n < lowest || n > highest) {
		return 0, fmt.Errorf("ERR value is out of range, value must between %d and %d", lowest, highest)
	}
	return n, err
}

// parseIntFrom reads an integer that is at least lowest, and has one error for all else.
func parseIntFrom(arg string, lowest int, otherwise error) (int, error) {
	n, err := parseInt(arg)
	if err != nil || n < int64(lowest) {
		return 0, otherwise
	}
	return int(n), nil
}

// parseCount reads a number that is not negative.
func parseCount(arg string) (int, error) { return parseIntFrom(arg, 0, errNegative) }

func parseFloat(arg string) (f float64, ok bool) { return number.ParseFloat([]byte(arg)) }

// add returns a + b, unless that overflows.
func add(a, b int64) (int64, error) {
	if b > 0 && a > math.MaxInt64-b || b < 0 && a < math.MinInt64-b {
		return 0, errOverflow
	}
	return a + b, nil
}

// An indexRange is a start and a stop as Redis takes them: both are included,
// and negative ones count from the end.
type indexRange struct{ start, stop int64 }

func parseIndexRange(start, stop string) (r indexRange, err error) {
	if r.start, err = parseInt(start); err == nil {
		r.stop, err = parseInt(stop)
	}
	return r, err
}

// within returns the range as [from, to) in a sequence of that length.
func (r indexRange) within(length int) (from, to int) {
	n := int64(length)
	if r.start < 0 {
		r.start = max(r.start+n, 0)
	}
	if r.stop < 0 {
		r.stop += n
	}
	if r.stop = min(r.stop, n-1); r.start > r.stop {
		return 0, 0
	}
	return int(r.start), int(r.stop) + 1
}

// commandOf returns a command that borrows its arguments.
func commandOf(args []string) (cmd wire.Command) {
	for _, arg := range args {
		cmd.Args = append(cmd.Args, borrowBytes(arg))
	}
	return cmd
}
