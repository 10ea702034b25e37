package portable

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/cespare/xxhash/v2"
)

var functions = []struct {
	name         string
	ours, theirs func(x, y float64) float64
}{
	{"Exp", ofOne(Exp), ofOne(math.Exp)},
	{"Log", ofOne(Log), ofOne(math.Log)},
	{"Log10", ofOne(Log10), ofOne(math.Log10)},
	{"Sinh", ofOne(Sinh), ofOne(math.Sinh)},
	{"Cosh", ofOne(Cosh), ofOne(math.Cosh)},
	{"Tanh", ofOne(Tanh), ofOne(math.Tanh)},
	{"Sin", ofOne(Sin), ofOne(math.Sin)},
	{"Cos", ofOne(Cos), ofOne(math.Cos)},
	{"Tan", ofOne(Tan), ofOne(math.Tan)},
	{"Asin", ofOne(Asin), ofOne(math.Asin)},
	{"Acos", ofOne(Acos), ofOne(math.Acos)},
	{"Atan", ofOne(Atan), ofOne(math.Atan)},
	{"Atan2", Atan2, math.Atan2},
	{"Pow", Pow, math.Pow},
}

func ofOne(f func(float64) float64) func(x, _ float64) float64 {
	return func(x, _ float64) float64 { return f(x) }
}

// arguments are every pair of edge cases, and numbers of many magnitudes.
func arguments() (pairs [][2]float64) {
	var edges []float64
	for _, x := range []float64{0, 0x1p-1022, 0.5, 1, 2, 3, 700, 800, 0x1p60, math.MaxFloat64, math.Inf(1), math.NaN()} {
		edges = append(edges, x, -x)
	}
	for _, x := range edges {
		for _, y := range edges {
			pairs = append(pairs, [2]float64{x, y})
		}
	}
	source := rand.NewPCG(1, 2)
	draw := func() float64 { return math.Ldexp(float64(int64(source.Uint64())), int(source.Uint64()%20)-75) }
	for range 1000 {
		pairs = append(pairs, [2]float64{draw(), draw()})
	}
	return pairs
}

func TestResultsAreCloseToGos(t *testing.T) {
	for _, f := range functions {
		for _, in := range arguments() {
			got, want := f.ours(in[0], in[1]), f.theirs(in[0], in[1])
			if f.name == "Atan2" {
				want = math.Copysign(want, in[0]) // Go loses the sign when the quotient underflows
			}
			near := got == want || math.Abs(got/want-1) < 1e-11
			if !(near && math.Signbit(got) == math.Signbit(want)) && !(math.IsNaN(got) && math.IsNaN(want)) {
				t.Errorf("%s%v = %v, want %v", f.name, in, got, want)
			}
		}
	}
}

func TestExactResultsAreExact(t *testing.T) {
	for n := -1074; n <= 1023; n++ {
		if got := Pow(2, float64(n)); got != math.Ldexp(1, n) {
			t.Errorf("2^%d = %v", n, got)
		}
	}
	for n := range 23 {
		if power := math.Pow10(n); Pow(10, float64(n)) != power || Log10(power) != float64(n) {
			t.Errorf("10^%d = %v, whose logarithm is %v", n, Pow(10, float64(n)), Log10(power))
		}
	}
	for n := 1.0; n < 1000; n++ {
		if Pow(-n, 3) != -n*n*n || Pow(n, 0.5) != math.Sqrt(n) || Pow(n, -1) != 1/n {
			t.Errorf("a power of %v is off", n)
		}
	}
}

// Logs are replayed by later builds, so these bits may never change.
func TestResultsKeepTheirBits(t *testing.T) {
	var all []byte
	for _, f := range functions {
		for _, in := range arguments() {
			if result := f.ours(in[0], in[1]); !math.IsNaN(result) {
				all = binary.LittleEndian.AppendUint64(all, math.Float64bits(result))
			}
		}
	}
	if got := xxhash.Sum64(all); got != 0x2d0ab559c078ee8d {
		t.Errorf("the results hash to %#x", got)
	}
}
