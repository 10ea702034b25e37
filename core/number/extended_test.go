package number

import (
	"strings"
	"testing"
)

// The sums are those that INCRBYFLOAT gave on Redis 7.0 for x86-64.
func TestExtendedSums(t *testing.T) {
	for _, c := range [][3]string{
		{"0.1", "0.2", "0.3"},
		{"1000.1", "0.2", "1000.29999999999999999"},
		{"10.5", "-10.5", "0"},
		{"5.0e3", "2.0e2", "5200"},
		{"1e20", "1", "100000000000000000000"},
		{"18446744073709551615", "2", "18446744073709551616"},
		{"0", "-1e-18", "0"},
		{"0", "6e-18", "0.00000000000000001"},
		{"0x1.8p1", "+.5", "3.5"},
		{"010", "1.", "11"},
		{"1e-4940", "0", "0"},
		{"123456789.123456789", "0.000000001", "123456789.12345678999554366"},
	} {
		x, _ := ParseExtended([]byte(c[0]))
		y, _ := ParseExtended([]byte(c[1]))
		if sum, finite := x.Add(y); !finite || sum.String() != c[2] {
			t.Errorf("%s + %s = %s, want %s", c[0], c[1], sum, c[2])
		}
	}
}

func TestExtendedRange(t *testing.T) {
	for text, want := range map[string]bool{
		"1e4932": true, "1e-4950": true, "0e999999999": true, "-inf": true, strings.Repeat("0", 5118) + "1": true,
		"1e4933": false, "1e-4952": false, "1e999999999": false, "1e-999999999": false, "0x1p999999999": false,
		"1e99999999999999999999": false, strings.Repeat("0", 5119) + "1": false,
		"": false, "1 0": false, "nan": false, "1/2": false, "0b1": false, "1_0": false,
	} {
		if _, ok := ParseExtended([]byte(text)); ok != want {
			t.Errorf("%.30q is a number: %t", text, ok)
		}
	}
	infinity, _ := ParseExtended([]byte("inf"))
	for _, pair := range [][2]Extended{{MaxExtended, MaxExtended}, {infinity, infinity.Neg()}, {{}, infinity}} {
		if sum, finite := pair[0].Add(pair[1]); finite {
			t.Errorf("%.30s is finite", sum)
		}
	}
}

func FuzzParseExtended(f *testing.F) {
	for _, seed := range []string{"0.1", "-1e300", "0x1.8p3", "1e-4940", "inf", "+.5"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		x, ok := ParseExtended(text)
		if _, isDouble := ParseFloat(text); isDouble && !ok && len(text) <= MaxExtendedChars {
			t.Fatalf("%q is a double, but no Extended", text)
		}
		if _, finite := x.Add(Extended{}); finite {
			if _, ok := ParseExtended([]byte(x.String())); !ok {
				t.Fatalf("%q prints as %s, which cannot be read", text, x)
			}
		}
	})
}
