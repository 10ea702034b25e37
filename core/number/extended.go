package number

import (
	"bytes"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// The shape of x86's long double. Exponents are those of big.Float.MantExp.
const (
	extendedBits   = 64
	extendedMaxExp = 16384
	extendedMinExp = -16444
)

const (
	// MaxExtendedChars is Redis's limit on the text of a long double.
	MaxExtendedChars = 5*1024 - 1
	// No mantissa of that length brings a larger written exponent back into range.
	maxDecimalExponent = 5000 + MaxExtendedChars
	maxBinaryExponent  = 16500 + 4*MaxExtendedChars

	extendedDecimals = 17
	// negligibleExp is the exponent below which a number prints as 0.
	negligibleExp = -64
)

// An Extended is a number with a 64-bit mantissa, or an infinity: what Redis on
// x86 counts with where a string holds a float. Here the results are the same
// on every machine. The zero value is 0, and a value never changes.
type Extended struct{ f *big.Float }

// MaxExtended is the largest that is finite.
var MaxExtended = Extended{newExtended().SetMantExp(newExtended().SetUint64(math.MaxUint64), extendedMaxExp-extendedBits)}

func newExtended() *big.Float { return new(big.Float).SetPrec(extendedBits) }

func (x Extended) float() *big.Float {
	if x.f == nil {
		return newExtended()
	}
	return x.f
}

// ParseExtended is ParseFloat for an Extended. Its work is bounded, whatever the text.
func ParseExtended(b []byte) (Extended, bool) {
	if len(b) > MaxExtendedChars {
		return Extended{}, false
	}
	switch f, inRange, ok := strtod(b); {
	case !ok:
		return Extended{}, false
	case inRange && (f == 0 || math.IsInf(f, 0)):
		return Extended{newExtended().SetFloat64(f)}, true
	case !exponentIsModest(b):
		return Extended{}, false
	}
	// By way of a fraction, because big.Float's own parser rounds twice.
	exact, ok := new(big.Rat).SetString(string(b))
	if !ok {
		return Extended{}, false
	}
	f := newExtended().SetRat(exact)
	if exp := f.MantExp(nil); exp < extendedMinExp || exp > extendedMaxExp {
		return Extended{}, false
	}
	return Extended{f}, true
}

func exponentIsModest(b []byte) bool {
	marks, limit := "eE", maxDecimalExponent
	if bytes.ContainsAny(b, "xX") {
		marks, limit = "pP", maxBinaryExponent
	}
	mark := bytes.IndexAny(b, marks)
	if mark < 0 {
		return true
	}
	exponent, err := strconv.Atoi(string(b[mark+1:]))
	return err == nil && -limit <= exponent && exponent <= limit
}

// Add returns x + y, unless one of the three is not finite.
func (x Extended) Add(y Extended) (sum Extended, finite bool) {
	if x.float().IsInf() || y.float().IsInf() {
		return Extended{}, false
	}
	f := newExtended().Add(x.float(), y.float())
	if f.MantExp(nil) > extendedMaxExp {
		return Extended{}, false
	}
	return Extended{f}, true
}

// Neg returns -x.
func (x Extended) Neg() Extended { return Extended{newExtended().Neg(x.float())} }

// Compare returns -1, 0 or 1 as x is below, at or above y.
func (x Extended) Compare(y Extended) int { return x.float().Cmp(y.float()) }

// String prints a finite x as Redis stores it: to 17 decimals, with no exponent
// and no zeros at the end of the fraction.
func (x Extended) String() string {
	if x.float().MantExp(nil) < negligibleExp {
		return "0" // spares working out thousands of zeros
	}
	text := strings.TrimSuffix(strings.TrimRight(x.float().Text('f', extendedDecimals), "0"), ".")
	if text == "-0" {
		return "0"
	}
	return text
}
