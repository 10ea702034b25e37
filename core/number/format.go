package number

import (
	"bytes"
	"math"
	"strconv"
)

// AppendDouble appends f as Redis 7.2 prints a double: a whole number up to
// 2^62 as an integer, and any other in the fewest digits that read back as f.
func AppendDouble(dst []byte, f float64) []byte {
	if math.IsNaN(f) {
		return append(dst, "nan"...)
	}
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	switch {
	case math.IsInf(f, 0):
		return append(dst, "inf"...)
	case f <= 1<<62 && f == math.Trunc(f):
		return strconv.AppendInt(dst, int64(f), 10)
	}

	var buf [32]byte
	scientific := strconv.AppendFloat(buf[:0], f, 'e', -1, 64)
	mark := bytes.IndexByte(scientific, 'e')
	exponent, _ := strconv.Atoi(string(scientific[mark+1:]))
	if isWrittenOut(max(mark-1, 1), exponent) {
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
	// Go pads the exponent to two digits; Redis does not.
	dst = append(dst, scientific[:mark+len("e+")]...)
	return strconv.AppendInt(dst, int64(max(exponent, -exponent)), 10)
}

// isWrittenOut reports whether Redis prints a number without an exponent, given
// the count of its significant digits and the power of ten of the first.
func isWrittenOut(digits, exponent int) bool {
	lastDigitPower := exponent - (digits - 1)
	if lastDigitPower >= 0 {
		return lastDigitPower <= 7
	}
	return lastDigitPower > -7 || -4 < exponent && exponent < 4
}
