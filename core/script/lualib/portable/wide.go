// Package portable has the elementary functions with the same bits on every
// processor.
//
// Those of package math differ: some are assembly, and in the others the
// compiler fuses a multiplication and an addition where the processor can. Here
// every product is rounded by a conversion, which forbids that, or fused by
// math.FMA, which demands it. The work is done in about 90 bits, so a result is
// all but always the nearest float64, as is the GNU C library's for most.
//
// Package math still answers for zeros, infinities and NaN, where its results
// are exact.
package portable

import "math"

// A wide is the number hi + lo, where hi is the float64 nearest to it.
type wide struct{ hi, lo float64 }

var (
	one    = wide{hi: 1}
	two    = wide{hi: 2}
	ln2    = wide{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}
	ln10   = wide{0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53}
	halfPi = wide{0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54}
)

// sum is a + b, exactly.
func sum(a, b float64) wide {
	hi := a + b
	fromB := hi - a
	return wide{hi, (a - (hi - fromB)) + (b - fromB)}
}

func (a wide) neg() wide       { return wide{-a.hi, -a.lo} }
func (a wide) sub(b wide) wide { return a.add(b.neg()) }

func (a wide) add(b wide) wide {
	high, low := sum(a.hi, b.hi), sum(a.lo, b.lo)
	high = sum(high.hi, high.lo+low.hi)
	return sum(high.hi, high.lo+low.lo)
}

func (a wide) mul(b wide) wide {
	hi := float64(a.hi * b.hi)
	return sum(hi, math.FMA(a.hi, b.lo, math.FMA(a.lo, b.hi, math.FMA(a.hi, b.hi, -hi))))
}

func (a wide) div(b wide) wide {
	hi := float64(a.hi / b.hi)
	return sum(hi, float64(a.sub(b.mul(wide{hi: hi})).hi/b.hi))
}

func (a wide) sqrt() wide {
	if a.hi == 0 {
		return a
	}
	root := wide{hi: math.Sqrt(a.hi)}
	return sum(root.hi, float64(a.sub(root.mul(root)).hi/(root.hi+root.hi)))
}

// scale multiplies by 2^power.
func (a wide) scale(power int) wide {
	return wide{math.Ldexp(a.hi, power), math.Ldexp(a.lo, power)}
}

// A series is the coefficients of a polynomial, from the constant one up.
type series []wide

var (
	expSeries  = inverseFactorials(1, 1, 19) // (e^x - 1) / x
	sinSeries  = inverseFactorials(1, 2, 13) // sin x / x, in -x²
	cosSeries  = inverseFactorials(0, 2, 13) // cos x, in -x²
	atanSeries = inverseOdds(18)             // atan x / x in -x², and atanh x / x in x²
)

func (s series) at(x wide) wide {
	var total wide
	for i := len(s) - 1; i >= 0; i-- {
		total = total.mul(x).add(s[i])
	}
	return total
}

func inverseFactorials(first, stride, count int) series {
	var s series
	term := one
	for n := 0; len(s) < count; n++ {
		if n >= first && (n-first)%stride == 0 {
			s = append(s, term)
		}
		term = term.div(wide{hi: float64(n + 1)})
	}
	return s
}

func inverseOdds(count int) series {
	s := make(series, count)
	for i := range s {
		s[i] = one.div(wide{hi: float64(2*i + 1)})
	}
	return s
}

// isSpecial reports whether x is zero, infinite or NaN.
func isSpecial(x float64) bool { return x == 0 || math.IsInf(x, 0) || math.IsNaN(x) }

// isTiny reports whether x is so small that an odd function of slope 1 rounds to it.
func isTiny(x float64) bool { return math.Abs(x) < 0x1p-30 }

// timesSignOf extends an odd function from |x| to x.
func timesSignOf(x, result float64) float64 {
	if math.Signbit(x) {
		return -result
	}
	return result
}
