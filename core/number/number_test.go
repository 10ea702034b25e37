package number

import (
	"math"
	"strconv"
	"strings"
	"testing"
)

var inf = math.Inf(1)

func FuzzParseIntAcceptsOnlyWhatGoPrints(f *testing.F) {
	for _, text := range []string{
		"", "0", "-0", "00", "01", "-01", "-", "+1", "1", "-1", " 1", "1 ", "1\x00", "1.0", "1e3", "0x1", "1_0",
		"9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
		"18446744073709551617", "9999999999999999999",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, err := strconv.ParseInt(text, 10, 64)
		wantOK := err == nil && strconv.FormatInt(want, 10) == text
		if got, ok := ParseInt([]byte(text)); ok != wantOK || ok && got != want {
			t.Errorf("ParseInt(%q) = %d, %t; want %d, %t", text, got, ok, want, wantOK)
		}
	})
}

func expect(t *testing.T, parse func([]byte) (float64, bool), text string, want float64) {
	t.Helper()
	if got, ok := parse([]byte(text)); !ok || math.Float64bits(got) != math.Float64bits(want) {
		t.Errorf("%q reads as %v, %t; want %v", text, got, ok, want)
	}
}

func TestScoresAreBoundsToo(t *testing.T) {
	for text, want := range map[string]float64{
		"0": 0, "-0": math.Copysign(0, -1), "+1": 1, "007": 7, ".5": 0.5, "5.": 5, "1E3": 1000, "1e-3": 0.001,
		"0e999": 0, "0.000e-999": 0, "0x0p5": 0, "5e-324": 5e-324, "1.7976931348623157e308": math.MaxFloat64,
		"inf": inf, "+Inf": inf, "-INF": -inf, "Infinity": inf,
		"0x10": 16, "-0X1e": -30, "0x.8": 0.5, "0x1P-1": 0.5,
	} {
		expect(t, ParseFloat, text, want)
		expect(t, ParseBound, text, want)
	}
}

func TestBoundsThatAreNotScores(t *testing.T) {
	for text, want := range map[string]float64{
		"": 0, "\x00x": 0, "1\x00x": 1, "  1": 1, "\t\n1": 1,
		"1e999": inf, "-1e999": -inf, "1e-999": 0, "0xep-9999": 0, "0x1p9999": inf,
	} {
		expect(t, ParseBound, text, want)
		if got, ok := ParseFloat([]byte(text)); ok {
			t.Errorf("ParseFloat(%q) = %v; want a refusal", text, got)
		}
	}
}

func TestNotNumbers(t *testing.T) {
	for _, text := range []string{
		" ", "1 ", "nan", "-NaN", "nan(1)", "infi", "1_0", "0x1_0", "0x", "0x1p", "1e", "e1", ".", "-", "+-1",
		"1,5", "1p2", "0b1", "0o7", "(1", "1f", "x", "١",
	} {
		_, isScore := ParseFloat([]byte(text))
		if _, isBound := ParseBound([]byte(text)); isScore || isBound {
			t.Errorf("%q is a score: %t; is a bound: %t", text, isScore, isBound)
		}
	}
}

func FuzzScoresAreBounds(f *testing.F) {
	f.Add("-0x1.8p1")
	f.Add(" 1e999\x00")
	f.Fuzz(func(t *testing.T, text string) {
		if bound, _ := ParseBound([]byte(text)); math.IsNaN(bound) {
			t.Fatalf("ParseBound(%q) is NaN", text)
		}
		if score, ok := ParseFloat([]byte(text)); ok {
			expect(t, ParseBound, text, score)
		}
	})
}

func TestAppendDouble(t *testing.T) {
	for _, want := range strings.Fields(`
		0 -0 1 -1 inf -inf nan 0.1 10.1 -2.5 0.30000000000000004 3.141592653589793
		100000000000000000 4611686018427387904 -4611686018427387904
		4611686018427389000 9223372036854776000 12345678901230000000 1e+19 1.5e+20 1e+100 1.7976931348623157e+308
		0.000001 1e-7 0.000015 1.5e-6 0.0012345678 1.2345678e-4 5e-324
		1234.5678901 1.23456789012e+4 12345.678901`) {
		f, err := strconv.ParseFloat(want, 64)
		if got := string(AppendDouble([]byte("x"), f)); err != nil || got != "x"+want {
			t.Errorf("%s prints as %s (%v)", want, got[1:], err)
		}
	}
}

func FuzzDoublesReadBack(f *testing.F) {
	f.Add(math.Float64bits(0.1))
	f.Add(uint64(1))
	f.Fuzz(func(t *testing.T, bits uint64) {
		if want := math.Float64frombits(bits); !math.IsNaN(want) {
			expect(t, ParseFloat, string(AppendDouble(nil, want)), want)
		}
	})
}

func TestOrdinaryNumbersAllocateNothing(t *testing.T) {
	text, buf := []byte("-1234.5678"), make([]byte, 0, 32)
	allocations := testing.AllocsPerRun(100, func() {
		f, _ := ParseFloat(text)
		ParseInt(text)
		AppendDouble(buf, f)
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
