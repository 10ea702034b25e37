package transcript

import (
	"slices"
	"strings"
	"testing"
	"time"

	"holdfast/test/conformance/target"
)

// The runner is only worth what it rejects.
func TestWrongTranscriptsFail(t *testing.T) {
	for text, complaint := range map[string]string{
		"> PING\nPANG":                             "x:1: > PING\ngot:\nPONG\nwant:\nPANG",
		"> PING":                                   "got:\nPONG",
		"> PING\n(blocked)":                        "got:\nPONG",
		"> PING\n(closed)":                         "got:\nPONG",
		"> BLPOP q 0\n(blocked)":                   "neither collected nor closed",
		"> BLPOP q 0\n(blocked)\n<\n(nil)":         "got:\n(blocked)",
		"> INCR n\n{{a}}\n> INCR n\n{{a}}":         "want:\n(integer) 1",
		"@needs holdfast\n> PING\nPANG":            "got:\nPONG",
		"@needs raft\n> PING\nA\n> PING\nB":        "want:\nB",
		"> SETEX k 9 v\nOK\n> TTL k\n(integer) 10": "got:\n(integer) 9",
	} {
		tr, err := Parse("x", text)
		if err != nil {
			t.Fatal(err)
		}
		if err := tr.play(t.Context(), target.Bare(t, ""), nil); err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("%q: got %v; want %q", text, err, complaint)
		}
	}
}

func TestMalformedTranscripts(t *testing.T) {
	for _, text := range []string{
		"", "OK", "> PING\n\nPONG", `> GET "a`, `> GET "a"b`, `> GET "\q"`, "@advance soon", "@sleep 1s",
		"@needs luck\n> PING", "> PING\n@unordered", "> PING\n@password late",
	} {
		if _, err := Parse("x", text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestArguments(t *testing.T) {
	got, err := splitArgs(`SET  "a \"b\xff" '\n' "" it's`)
	if want := []string{"SET", "a \"b\xff", `\n`, "", "it's"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestPlaceholders(t *testing.T) {
	for _, c := range []struct {
		want, got string
		fits      bool
	}{
		{"a.{{*}}", "a.b", true},
		{"a.{{*}}", "axb", false},
		{"a{{*}}", "a\nb", false},
		{"a{{...}}", "a\nb", true},
		{"{{-1..5}}", "5", true},
		{"{{-1..5}}", "6", false},
		{"{{-1..5}}", "x", false},
		{"{{a}}\n{{a}}", "1\n1", true},
		{"{{a}}\n{{a}}", "1\n2", false},
		{allowRunDown("TTL", "(integer) 10", time.Second), "(integer) 8", true},
		{allowRunDown("TTL", "(integer) 10", time.Second), "(integer) 7", false},
		{allowRunDown("TTL", "(integer) 10", time.Second), "(integer) 11", false},
		{allowRunDown("TTL", "(integer) -1", time.Second), "(integer) -2", false},
		{allowRunDown("INCR", "(integer) 10", time.Second), "(integer) 9", false},
		{sortElements("1) a\n2) b", 1), sortElements("1) b\n2) a", 1), true},
		{sortElements("1) a\n2) b", 1), sortElements("1~ b\n2~ a", 1), false},
		{sortElements("1) a\n2) b\n3) c\n4) d", 2), sortElements("1) c\n2) d\n3) a\n4) b", 2), true},
		{sortElements("1) a\n2) b\n3) c\n4) d", 2), sortElements("1) a\n2) d\n3) c\n4) b", 2), false},
	} {
		if (variables{}).match(c.want, c.got) != c.fits {
			t.Errorf("%q fits %q: %t", c.got, c.want, !c.fits)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("@password p\n# c\n@unordered\na> GET \"k\" 'v'\n1) x\n@advance 1s\na<\n(nil)")
	f.Fuzz(func(t *testing.T, text string) {
		if tr, err := Parse("x", text); err == nil && len(tr.Steps) > len(tr.lines) {
			t.Errorf("%d steps on %d lines", len(tr.Steps), len(tr.lines))
		}
	})
}
