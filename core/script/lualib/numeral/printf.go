package numeral

import (
	"math"
	"strconv"
	"strings"
)

// A Directive is one conversion of C's printf, such as %-8.3f.
type Directive struct {
	Flags     string // any of "-+ #0"
	Width     int
	Precision int // negative if none is given
	Verb      byte
}

func (d Directive) has(flag byte) bool { return strings.IndexByte(d.Flags, flag) >= 0 }

// Pad fills text up to the width with spaces.
func (d Directive) Pad(text string) string {
	padding := strings.Repeat(" ", max(d.Width-len(text), 0))
	if d.has('-') {
		return text + padding
	}
	return padding + text
}

// Integer writes f for one of the verbs d, i, u, o, x and X.
func (d Directive) Integer(f float64) string {
	n, prefix, base := Uint64(f), "", 10
	switch d.Verb {
	case 'd', 'i':
		signed := Int64(f)
		n, prefix = uint64(signed), d.sign(signed < 0)
		if signed < 0 {
			n = -n
		}
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
		if d.has('#') && n != 0 {
			prefix = "0x"
		}
	}
	digits := ""
	if n != 0 || d.Precision != 0 {
		digits = withZeros(strconv.FormatUint(n, base), d.Precision)
	}
	if d.Verb == 'o' && d.has('#') && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return d.finish(prefix, digits, d.Precision < 0)
}

// Float writes f for one of the verbs e, E, f, g and G.
func (d Directive) Float(f float64) string {
	sign, magnitude := d.sign(math.Signbit(f) && !math.IsNaN(f)), math.Abs(f)
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return d.finish(sign, Format(magnitude), false)
	}
	verb, precision := d.Verb|0x20, d.Precision
	if precision < 0 {
		precision = 6
	}
	if d.has('#') {
		return d.finish(sign, alternateForm(magnitude, verb, precision), true)
	}
	return d.finish(sign, strconv.FormatFloat(magnitude, verb, precision, 64), true)
}

// alternateForm always has a decimal point, and keeps the trailing zeros of %g.
func alternateForm(f float64, verb byte, precision int) string {
	if verb == 'g' {
		verb, precision = 'e', max(precision-1, 0)
		_, power, _ := strings.Cut(strconv.FormatFloat(f, verb, precision, 64), "e")
		if exponent, _ := strconv.Atoi(power); -4 <= exponent && exponent <= precision {
			verb, precision = 'f', precision-exponent
		}
	}
	text := strconv.FormatFloat(f, verb, precision, 64)
	switch {
	case precision > 0:
		return text
	case verb == 'e':
		return text[:1] + "." + text[1:]
	}
	return text + "."
}

func (d Directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.has('+'):
		return "+"
	case d.has(' '):
		return " "
	}
	return ""
}

func (d Directive) finish(prefix, digits string, mayPadWithZeros bool) string {
	if mayPadWithZeros && d.has('0') && !d.has('-') {
		digits = withZeros(digits, d.Width-len(prefix))
	}
	text := d.Pad(prefix + digits)
	if d.Verb <= 'Z' {
		return strings.ToUpper(text)
	}
	return text
}

func withZeros(digits string, width int) string {
	return strings.Repeat("0", max(width-len(digits), 0)) + digits
}
