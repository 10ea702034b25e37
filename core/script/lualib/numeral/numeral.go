// Package numeral converts numbers as the C library under Redis's Lua does on
// amd64, and does so on every processor.
//
// The sign and payload of a NaN depend on the processor that computed it, so
// nothing here lets them show.
package numeral

import (
	"math"
	"strconv"
	"strings"

	"holdfast/core/number"
)

const spaces = " \t\n\v\f\r"

// Format writes f as Lua 5.1 does.
func Format(f float64) string { return FormatDigits(f, 14) }

// FormatDigits writes f as %g does with that precision.
func FormatDigits(f float64, precision int) string {
	switch {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	}
	var buf [32]byte
	return string(strconv.AppendFloat(buf[:0], f, 'g', precision, 64))
}

// Parse reads s as Lua 5.1's tonumber does.
func Parse(s string) (float64, bool) {
	return Value(strings.Trim(BeforeNUL(s), spaces))
}

// Value reads a numeral that has nothing around it.
func Value(s string) (float64, bool) {
	if s == "" || len(Prefix(s)) < len(s) {
		return 0, false
	}
	if hasPrefixFold(s[signLength(s):], "nan") {
		return math.NaN(), true
	}
	return number.ParseBound([]byte(s))
}

// ParseSteps is what reading s costs a script. Very many digits or an extreme
// exponent take arithmetic on long decimals.
func ParseSteps(s string) int {
	if len(s) > 24 {
		return 1000 + len(s)
	}
	if mark := strings.IndexAny(s, "eE"); mark >= 0 && len(s)-mark > len("e10") {
		return 1000
	}
	return 8
}

// Prefix returns the longest numeral that s starts with, in strtod's grammar.
func Prefix(s string) string {
	start := signLength(s)
	rest := s[start:]
	var length int
	switch {
	case hasPrefixFold(rest, "infinity"):
		length = len("infinity")
	case hasPrefixFold(rest, "inf"):
		length = len("inf")
	case hasPrefixFold(rest, "nan"):
		length = len("nan") + payloadLength(rest[len("nan"):])
	case hasPrefixFold(rest, "0x"):
		length = len("0")
		if n := floatLength(rest[len("0x"):], isHexDigit, "p"); n > 0 {
			length = len("0x") + n
		}
	default:
		length = floatLength(rest, isDigit, "e")
	}
	if length == 0 {
		return ""
	}
	return s[:start+length]
}

func floatLength(s string, isMantissaDigit func(byte) bool, exponentMark string) int {
	end := span(s, isMantissaDigit)
	digits := end
	if strings.HasPrefix(s[end:], ".") {
		digits += span(s[end+1:], isMantissaDigit)
		end = digits + 1
	}
	if digits == 0 {
		return 0
	}
	if hasPrefixFold(s[end:], exponentMark) {
		start := end + 1 + signLength(s[end+1:])
		if n := span(s[start:], isDigit); n > 0 {
			return start + n
		}
	}
	return end
}

// payloadLength measures the "(123)" that may follow "nan".
func payloadLength(s string) int {
	if !strings.HasPrefix(s, "(") {
		return 0
	}
	end := 1 + span(s[1:], func(c byte) bool { return isDigit(c) || c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z' })
	if !strings.HasPrefix(s[end:], ")") {
		return 0
	}
	return end + 1
}

func signLength(s string) int {
	if s != "" && (s[0] == '+' || s[0] == '-') {
		return 1
	}
	return 0
}

func span(s string, belongs func(byte) bool) int {
	n := 0
	for n < len(s) && belongs(s[n]) {
		n++
	}
	return n
}

func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isHexDigit(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

// BeforeNUL returns as much of s as a C function would see.
func BeforeNUL(s string) string {
	before, _, _ := strings.Cut(s, "\x00")
	return before
}

// Int64 is C's cast to long. Go leaves it to the processor what becomes of a
// number that does not fit.
func Int64(f float64) int64 {
	if -(1<<63) <= f && f < 1<<63 {
		return int64(f)
	}
	return math.MinInt64
}

// Uint64 is C's cast to unsigned long.
func Uint64(f float64) uint64 {
	if f >= 1<<63 {
		return uint64(Int64(f-(1<<63))) ^ 1<<63
	}
	return uint64(Int64(f))
}

// Bits is math.Float64bits with one pattern for every NaN.
func Bits(f float64) uint64 {
	if math.IsNaN(f) {
		return 0x7ff8 << 48
	}
	return math.Float64bits(f)
}

// Bits32 is like Bits for f rounded to single precision.
func Bits32(f float64) uint32 {
	if math.IsNaN(f) {
		return 0x7fc0 << 16
	}
	return math.Float32bits(float32(f))
}
