package glob

import (
	"strings"
	"testing"
)

var cases = []struct {
	pattern      string
	matches, not []string
}{
	{``, []string{""}, []string{"a"}},
	{`*`, []string{"", "a", "\x00"}, nil},
	{`**`, []string{"a"}, []string{""}},
	{`a*`, []string{"a", "abc"}, []string{"", "A", "ba"}},
	{`*ab**c`, []string{"abc", "aabxcc"}, []string{"ab", "abcx"}},
	{`?`, []string{"a", "\xff"}, []string{"", "é"}},
	{`[a-cx]`, []string{"a", "b", "c", "x"}, []string{"d", "-"}},
	{`[c-a]`, []string{"b"}, []string{"d"}},
	{`[^a-c]`, []string{"d", "^"}, []string{"b", ""}},
	{`[!a]`, []string{"a", "!"}, []string{"b"}},
	{`[\]*]`, []string{"]", "*"}, []string{`\`, "a"}},
	{`[]`, nil, []string{"", "]", "[]"}},
	{`[^]`, []string{"a"}, []string{""}},
	{`[ab`, []string{"a", "b"}, []string{"[ab"}},
	{`[`, nil, []string{"["}},
	{`[a-]`, []string{"]", "^", "a"}, []string{"-"}},
	{"[a-\xff]", []string{"0", "\xff"}, []string{"b", "\xfe"}},
	{`\*\a`, []string{"*a"}, []string{"xa", `\*\a`}},
	{`a\`, []string{`a\`}, []string{"a"}},
}

func TestMatch(t *testing.T) {
	for _, c := range cases {
		for want, subjects := range map[bool][]string{true: c.matches, false: c.not} {
			for _, s := range subjects {
				if Match(c.pattern, s) != want {
					t.Errorf("Match(%q, %q) = %t", c.pattern, s, !want)
				}
			}
		}
	}
}

// A matcher that backtracks into every star would never finish this.
func TestManyStars(t *testing.T) {
	pattern, s := strings.Repeat("a*", 100_000)+"b", strings.Repeat("a", 200_000)
	if Match(pattern, s) || !Match(pattern, s+"b") {
		t.Error("wrong answer")
	}
}

// naive tries every length for every star.
func naive(pattern, s string) bool {
	if rest, ok := strings.CutPrefix(pattern, "*"); ok {
		return naive(rest, s) || s != "" && naive(pattern, s[1:])
	}
	if s == "" {
		return pattern == ""
	}
	rest, ok := matchByte(pattern, s[0])
	return ok && naive(rest, s[1:])
}

func FuzzMatchAgreesWithNaive(f *testing.F) {
	for _, c := range cases {
		for _, s := range append(c.matches, c.not...) {
			f.Add(c.pattern, s)
		}
	}
	f.Fuzz(func(t *testing.T, pattern, s string) {
		got := Match(pattern, s)
		if s != "" && len(s) <= 16 && strings.Count(pattern, "*") <= 6 && got != naive(pattern, s) {
			t.Errorf("Match(%q, %q) = %t", pattern, s, got)
		}
	})
}
