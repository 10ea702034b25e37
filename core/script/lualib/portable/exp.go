package portable

import "math"

// Steps is about what a function of this package costs a script.
const Steps = 60

// Beyond this, e^x is infinite and e^-x is zero.
const maxExponent = 1000

// exp returns e^x as mantissa × 2^power, which cannot overflow.
func exp(x wide) (mantissa wide, power int) {
	if math.Abs(x.hi) > maxExponent {
		x = wide{hi: math.Copysign(maxExponent, x.hi)}
	}
	doublings := math.Round(x.hi / ln2.hi)
	rest := x.sub(ln2.mul(wide{hi: doublings}))
	return expSeries.at(rest).mul(rest).add(one), int(doublings)
}

// log needs a finite x above zero.
func log(x float64) wide {
	mantissa, power := math.Frexp(x)
	if mantissa < math.Sqrt2/2 {
		mantissa, power = mantissa+mantissa, power-1
	}
	s := sum(mantissa, -1).div(sum(mantissa, 1))
	atanh := atanSeries.at(s.mul(s)).mul(s)
	return atanh.add(atanh).add(ln2.mul(wide{hi: float64(power)}))
}

func Exp(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	mantissa, power := exp(wide{hi: x})
	return math.Ldexp(mantissa.hi, power)
}

func Log(x float64) float64 {
	if isSpecial(x) || x < 0 {
		return math.Log(x)
	}
	return log(x).hi
}

func Log10(x float64) float64 {
	if isSpecial(x) || x < 0 {
		return math.Log(x)
	}
	return log(x).div(ln10).hi
}

func Pow(x, y float64) float64 {
	switch {
	case isSpecial(x) || isSpecial(y):
		return math.Pow(x, y)
	case x < 0 && y != math.Trunc(y):
		return math.NaN()
	}
	// A larger y changes no result, and could overflow the product.
	y = max(-0x1p100, min(y, 0x1p100))
	mantissa, power := exp(log(math.Abs(x)).mul(wide{hi: y}))
	result := math.Ldexp(mantissa.hi, power)
	if half := float64(y / 2); x < 0 && half != math.Trunc(half) {
		return -result
	}
	return result
}

// hyperbolic returns sinh |x| and cosh x, both divided by 2^power.
func hyperbolic(x float64) (sinh, cosh wide, power int) {
	rising, power := exp(wide{hi: math.Abs(x)})
	falling := one.div(rising).scale(-2 * power)
	return rising.sub(falling), rising.add(falling), power - 1
}

func Sinh(x float64) float64 {
	if isTiny(x) || math.IsNaN(x) {
		return x
	}
	sinh, _, power := hyperbolic(x)
	return timesSignOf(x, math.Ldexp(sinh.hi, power))
}

func Cosh(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	_, cosh, power := hyperbolic(x)
	return math.Ldexp(cosh.hi, power)
}

func Tanh(x float64) float64 {
	if isTiny(x) || math.IsNaN(x) {
		return x
	}
	sinh, cosh, _ := hyperbolic(x)
	return timesSignOf(x, sinh.div(cosh).hi)
}
