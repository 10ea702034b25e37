package compare

import (
	"testing"

	"holdfast/server/client"
)

func bulks(texts ...string) client.Value {
	v := client.Value{Kind: client.KindArray}
	for _, text := range texts {
		v.Items = append(v.Items, client.Value{Kind: client.KindBulk, Text: text})
	}
	return v
}

// A tolerance that lets too much through would pass every comparison.
func TestTolerancesAreNarrow(t *testing.T) {
	doubles := func(ours, theirs string) error { return differ(bulks(ours), reprint(bulks(ours), bulks(theirs))) }
	for name, c := range map[string]struct {
		err     error
		allowed bool
	}{
		"17 digits":         {doubles("0.1", "0.10000000000000001"), true},
		"the next double":   {doubles("0.1", "0.10000000000000002"), false},
		"ours not shortest": {doubles("1.0", "1"), false},
		"a signed zero":     {doubles("-0", "0"), false},
		"the other null":    {differ(client.Value{Kind: client.KindNull}, client.Value{Kind: client.KindNullArray}), false},
		"pairs reordered":   {differ(sorted(bulks("a", "1", "b", "2"), 2), sorted(bulks("b", "2", "a", "1"), 2)), true},
		"values swapped":    {differ(sorted(bulks("a", "1", "b", "2"), 2), sorted(bulks("a", "2", "b", "1"), 2)), false},
		"too few drawn":     {differ(shape(bulks("a")), shape(bulks("a", "b"))), false},
		"a stranger drawn":  {drawnFrom([]string{"a"}, []string{"b"}, true), false},
		"a repeat drawn":    {drawnFrom([]string{"a", "b"}, []string{"a", "a"}, false), false},
	} {
		if (c.err == nil) != c.allowed {
			t.Errorf("%s: got %v", name, c.err)
		}
	}
}
