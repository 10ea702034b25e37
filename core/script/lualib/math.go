package lualib

import (
	"math"

	"holdfast/core/random"
	"holdfast/core/script/interp"
	"holdfast/core/script/lua"
	"holdfast/core/script/lualib/portable"
)

const radiansPerDegree = math.Pi / 180

// mathLibrary takes from package math only what IEEE 754 defines to the bit.
func mathLibrary(m *interp.Machine, dice *dice) *lua.Table {
	library := m.Library([]interp.Export{
		{Name: "abs", Func: unary(math.Abs, 0)},
		{Name: "acos", Func: unary(portable.Acos, portable.Steps)},
		{Name: "asin", Func: unary(portable.Asin, portable.Steps)},
		{Name: "atan", Func: unary(portable.Atan, portable.Steps)},
		{Name: "atan2", Func: binary(portable.Atan2, portable.Steps)},
		{Name: "ceil", Func: unary(math.Ceil, 0)},
		{Name: "cos", Func: unary(portable.Cos, portable.TrigSteps)},
		{Name: "cosh", Func: unary(portable.Cosh, portable.Steps)},
		{Name: "deg", Func: unary(func(x float64) float64 { return x / radiansPerDegree }, 0)},
		{Name: "exp", Func: unary(portable.Exp, portable.Steps)},
		{Name: "floor", Func: unary(math.Floor, 0)},
		{Name: "fmod", Func: mathFmod},
		{Name: "frexp", Func: mathFrexp},
		{Name: "ldexp", Func: mathLdexp},
		{Name: "log", Func: unary(portable.Log, portable.Steps)},
		{Name: "log10", Func: unary(portable.Log10, portable.Steps)},
		{Name: "max", Func: extreme(func(x, best float64) bool { return x > best })},
		{Name: "min", Func: extreme(func(x, best float64) bool { return x < best })},
		{Name: "mod", Func: mathFmod},
		{Name: "modf", Func: mathModf},
		{Name: "pow", Func: binary(portable.Pow, portable.Steps)},
		{Name: "rad", Func: unary(func(x float64) float64 { return x * radiansPerDegree }, 0)},
		{Name: "random", Func: dice.random},
		{Name: "randomseed", Func: dice.seed},
		{Name: "sin", Func: unary(portable.Sin, portable.TrigSteps)},
		{Name: "sinh", Func: unary(portable.Sinh, portable.Steps)},
		{Name: "sqrt", Func: unary(math.Sqrt, 0)},
		{Name: "tan", Func: unary(portable.Tan, portable.TrigSteps)},
		{Name: "tanh", Func: unary(portable.Tanh, portable.Steps)},
	})
	library.Define("huge", lua.Number(math.Inf(1)))
	library.Define("pi", lua.Number(math.Pi))
	return library
}

func unary(f func(float64) float64, steps int) interp.Func {
	return func(c interp.Call) {
		c.Spend(steps, 0)
		c.Return(lua.Number(f(c.Number(1))))
	}
}

func binary(f func(x, y float64) float64, steps int) interp.Func {
	return func(c interp.Call) {
		c.Spend(steps, 0)
		x, y := twoNumbers(c)
		c.Return(lua.Number(f(x, y)))
	}
}

// twoNumbers finds fault with the second argument first, as Redis does.
func twoNumbers(c interp.Call) (x, y float64) {
	y = c.Number(2)
	return c.Number(1), y
}

func extreme(beats func(x, best float64) bool) interp.Func {
	return func(c interp.Call) {
		c.Spend(len(c.Args), 0)
		best := c.Number(1)
		for n := 2; n <= len(c.Args); n++ {
			if x := c.Number(n); beats(x, best) {
				best = x
			}
		}
		c.Return(lua.Number(best))
	}
}

func mathFmod(c interp.Call) {
	x, y := twoNumbers(c)
	// math.Mod goes through the quotient bit by bit.
	_, high := math.Frexp(x)
	_, low := math.Frexp(y)
	c.Spend(max(high-low, 0), 0)
	c.Return(lua.Number(math.Mod(x, y)))
}

func mathFrexp(c interp.Call) {
	mantissa, exponent := math.Frexp(c.Number(1))
	c.Return(lua.Number(mantissa), lua.Number(exponent))
}

func mathLdexp(c interp.Call) {
	exponent := c.Int(2)
	c.Return(lua.Number(math.Ldexp(c.Number(1), exponent)))
}

func mathModf(c interp.Call) {
	x := c.Number(1)
	whole, fraction := math.Modf(x)
	if math.IsInf(x, 0) {
		fraction = math.Copysign(0, x)
	}
	c.Return(lua.Number(whole), lua.Number(fraction))
}

// dice draw from the host, so that each run sees other numbers. Once the script
// sets a seed, they give Redis's numbers for it, which are those of lrand48.
type dice struct {
	chance func() *random.Source
	seeded bool
	state  uint64 // 48 bits
}

func (d *dice) seed(c interp.Call) {
	d.state = uint64(uint32(c.Int(1)))<<16 | 0x330e
	d.seeded = true
}

// draw returns a number from [0, math.MaxInt32).
func (d *dice) draw() int {
	if !d.seeded {
		return d.chance().Below(math.MaxInt32)
	}
	d.state = (d.state*0x5deece66d + 0xb) % (1 << 48)
	return int(d.state>>17) % math.MaxInt32
}

func (d *dice) random(c interp.Call) {
	fraction := float64(d.draw()) / math.MaxInt32
	low, count := 1, len(c.Args)
	switch count {
	case 0:
		c.Return(lua.Number(fraction))
		return
	case 1:
	case 2:
		low = c.Int(1)
	default:
		c.Fail("wrong number of arguments")
	}
	high := c.Int(count)
	if low > high {
		c.FailArgument(count, "interval is empty")
	}
	c.Return(lua.Number(low + int(fraction*float64(high-low+1))))
}
