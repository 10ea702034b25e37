package numeral

import (
	"math"
	"testing"
)

func TestParseThenFormat(t *testing.T) {
	for text, want := range map[string]string{
		"010": "10", " 1e3\n": "1000", "+.5": "0.5", "5.": "5", "-0": "-0", "1\x00z": "1",
		"0x10": "16", "-0X.8p1": "-1", "1e999": "inf", "-Infinity": "-inf", "1e-999": "0", "-nan(1)": "nan",
		"1e14": "1e+14", "99999999999999": "99999999999999", "0.00001": "1e-05", "0.1234567890123456": "0.12345678901235",
		"": "", " ": "", ".": "", "-": "", "0x": "", "1e": "", "1 2": "", "1_0": "", "0b1": "", "infinite": "", "nan(": "",
	} {
		got := ""
		if f, ok := Parse(text); ok {
			got = Format(f)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestCastsAreThoseOfAmd64(t *testing.T) {
	const top = 1 << 63
	for _, c := range []struct {
		f                float64
		signed, unsigned uint64
	}{
		{1.9, 1, 1},
		{-1.9, math.MaxUint64, math.MaxUint64},
		{top + 2048, top, top + 2048},
		{2 * top, top, 0},
		{math.Inf(-1), top, top},
		{math.NaN(), top, top},
	} {
		if signed, unsigned := uint64(Int64(c.f)), Uint64(c.f); signed != c.signed || unsigned != c.unsigned {
			t.Errorf("%v: got %#x and %#x, want %#x and %#x", c.f, signed, unsigned, c.signed, c.unsigned)
		}
	}
}

func FuzzPrefix(f *testing.F) {
	for _, text := range []string{"1.5e+3x", "0x1.p", "-infin", "nan(a", "+.e1"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, ok := Value(Prefix(text)); ok != (Prefix(text) != "") {
			t.Errorf("the numeral %q has no value", Prefix(text))
		}
	})
}
