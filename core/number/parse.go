// Package number reads and prints numbers exactly as Redis 7.2 does, which is
// not how Go does: which spellings count as a number decides between a result
// and an error, and clients compare the printed form as text.
package number

import (
	"bytes"
	"errors"
	"math"
	"strconv"
)

// ParseInt reads an int64 in its one canonical spelling: no plus sign, leading
// zero, "-0" or space.
func ParseInt(b []byte) (int64, bool) {
	const maxDigits = 19 // cannot overflow a uint64

	digits, limit := b, uint64(math.MaxInt64)
	negative := len(b) > 0 && b[0] == '-'
	if negative {
		digits, limit = b[1:], limit+1
	}
	if len(digits) == 0 || len(digits) > maxDigits || digits[0] == '0' && len(b) > 1 {
		return 0, false
	}
	var n uint64
	for _, c := range digits {
		if c < '0' || c > '9' {
			return 0, false
		}
		n = n*10 + uint64(c-'0')
	}
	if n > limit {
		return 0, false
	}
	if negative {
		n = -n
	}
	return int64(n), true
}

// ParseFloat reads a score: a decimal or hexadecimal number, or an infinity.
// It refuses NaN, spaces, and a number that would round to infinity or zero.
func ParseFloat(b []byte) (float64, bool) {
	f, inRange, ok := strtod(b)
	if !ok || !inRange {
		return 0, false
	}
	return f, true
}

// ParseBound reads one end of a range of scores, without its "(". Redis is
// laxer here than in ParseFloat: the text ends at a NUL, may start with white
// space, means 0 if empty, and may round to infinity or zero.
func ParseBound(b []byte) (float64, bool) {
	if end := bytes.IndexByte(b, 0); end >= 0 {
		b = b[:end]
	}
	if len(b) == 0 {
		return 0, true
	}
	f, _, ok := strtod(bytes.TrimLeft(b, " \t\n\v\f\r"))
	return f, ok
}

// strtod reads all of b in the grammar of C's function of that name, less NaN.
// Go's grammar differs in allowing underscores and in requiring an exponent of
// a hexadecimal number.
func strtod(b []byte) (f float64, inRange, ok bool) {
	if bytes.IndexByte(b, '_') >= 0 {
		return 0, false, false
	}
	text, exponentMarks := string(b), "eE"
	if bytes.IndexByte(b, 'x') >= 0 || bytes.IndexByte(b, 'X') >= 0 {
		exponentMarks = "pP"
		if !bytes.ContainsAny(b, exponentMarks) {
			text += "p0"
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return f, false, true
	case err != nil || math.IsNaN(f):
		return 0, false, false
	case f != 0:
		return f, true, true
	}
	mantissa := b
	if end := bytes.IndexAny(b, exponentMarks); end >= 0 {
		mantissa = b[:end]
	}
	return f, len(bytes.Trim(mantissa, "+-0.xX")) == 0, true
}
