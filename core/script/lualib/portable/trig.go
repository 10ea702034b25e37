package portable

import (
	"math"
	"math/big"
	"sync"
)

// TrigSteps is about what Sin, Cos and Tan cost a script.
const TrigSteps = 200

// fixedBits is enough binary places of π to reduce the largest float64.
const fixedBits = 1280

// fixedHalfPi is π/2 × 2^fixedBits, as the sum of n! / (2n+1)!!.
var fixedHalfPi = sync.OnceValue(func() *big.Int {
	total, term := new(big.Int), new(big.Int).Lsh(big.NewInt(1), fixedBits)
	for n := int64(1); term.Sign() > 0; n++ {
		total.Add(total, term)
		term.Mul(term, big.NewInt(n)).Quo(term, big.NewInt(2*n+1))
	}
	return total
})

// reduce splits |x| into right angles and a rest of at most half of one.
func reduce(x float64) (quadrant uint, rest wide) {
	exact := big.NewFloat(math.Abs(x))
	fixed, _ := exact.SetMantExp(exact, fixedBits).Int(nil)
	right := fixedHalfPi()
	half := new(big.Int).Rsh(right, 1)
	count, remainder := new(big.Int).QuoRem(fixed.Add(fixed, half), right, new(big.Int))

	exact = new(big.Float).SetInt(remainder.Sub(remainder, half))
	rest.hi, _ = exact.SetMantExp(exact, -fixedBits).Float64()
	rest.lo, _ = exact.Sub(exact, big.NewFloat(rest.hi)).Float64()
	return count.Bit(1)<<1 | count.Bit(0), rest
}

// sincos returns sin |x| and cos x.
func sincos(x float64) (sin, cos wide) {
	if math.IsInf(x, 0) || math.IsNaN(x) {
		return wide{hi: math.NaN()}, wide{hi: math.NaN()}
	}
	quadrant, rest := reduce(x)
	square := rest.mul(rest).neg()
	sin, cos = sinSeries.at(square).mul(rest), cosSeries.at(square)
	for range quadrant {
		sin, cos = cos, sin.neg()
	}
	return sin, cos
}

func Sin(x float64) float64 {
	sin, _ := sincos(x)
	return timesSignOf(x, sin.hi)
}

func Cos(x float64) float64 {
	_, cos := sincos(x)
	return cos.hi
}

func Tan(x float64) float64 {
	sin, cos := sincos(x)
	return timesSignOf(x, sin.div(cos).hi)
}

// angle is that of the point (x, y), where y is not negative.
func angle(y, x wide) wide {
	switch {
	case x.hi < 0:
		return halfPi.mul(two).sub(angle(y, x.neg()))
	case y.hi > x.hi:
		return halfPi.sub(angle(x, y))
	}
	const halvings = 2 // of the angle, so that the series converges soon
	tangent := y.div(x)
	if tangent.hi < 0x1p-60 {
		return tangent
	}
	for range halvings {
		tangent = tangent.div(tangent.mul(tangent).add(one).sqrt().add(one))
	}
	return atanSeries.at(tangent.mul(tangent).neg()).mul(tangent).scale(halvings)
}

// otherLeg is √(1 - x²), and NaN beyond ±1.
func otherLeg(x float64) wide { return sum(1, -x).mul(sum(1, x)).sqrt() }

func Asin(x float64) float64 { return timesSignOf(x, angle(wide{hi: math.Abs(x)}, otherLeg(x)).hi) }
func Acos(x float64) float64 { return angle(otherLeg(x), wide{hi: x}).hi }
func Atan(x float64) float64 { return Atan2(x, 1) }

func Atan2(y, x float64) float64 {
	if isSpecial(x) || isSpecial(y) {
		return math.Atan2(y, x)
	}
	// Near 1, the low halves neither overflow nor vanish.
	_, power := math.Frexp(max(math.Abs(x), math.Abs(y)))
	return timesSignOf(y, angle(wide{hi: math.Abs(y)}.scale(-power), wide{hi: x}.scale(-power)).hi)
}
