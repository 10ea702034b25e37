package grammar

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestRulesDrawExactlyWhatTheySay(t *testing.T) {
	for text, want := range map[string]string{
		`<a> = x "y\x21" | 3: z`:          "x y!,z",
		"# note\n<a> = x\n  | y\n<a> = z": "x,y,z",
		"<a> = <b> [y]\n<b> = -1..0":      "-1,-1 y,0,0 y",
		"<a> = #(x y)...":                 "2 x y,4 x y x y,6 x y x y x y",
		`<a> = "("~x{4} y`:                "(xx y,(xxx y,(xxxx y",
		"<a> = NX":                        "NX,Nx,nX,nx",
	} {
		var g Grammar
		if err := g.Add(text); err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		r, seen := rand.New(rand.NewPCG(1, 1)), map[string]bool{}
		for range 500 {
			seen[strings.Join(g.Draw(r, "<a>"), " ")] = true
		}
		if got := strings.Join(slices.Sorted(maps.Keys(seen)), ","); got != want {
			t.Errorf("%q draws %s; want %s", text, got, want)
		}
	}
}

func TestMalformedRules(t *testing.T) {
	for _, text := range []string{
		"x", "<a> =", "<a> = x |", "<a> = (x", "<a> = [x)", "<a> = x~", `<a> = "x`, `<a> = "\q"`, "<a> = <b>",
	} {
		var g Grammar
		if g.Add(text) == nil && g.Check() == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
