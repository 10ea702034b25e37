package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"holdfast/core/number"
	"holdfast/server/client"
)

// differ returns an error that shows where two replies differ, if they do.
func differ(ours, theirs client.Value) error {
	// When a millisecond has no sequence number left, Redis 7.0 picks its error by a stale errno.
	if theirs.Text == "ERR Elements are too large to be stored" {
		theirs.Text = "ERR The ID specified in XADD is equal or smaller than the target stream top item"
	}
	if ours.Kind != theirs.Kind || ours.Text != theirs.Text || ours.Int != theirs.Int || len(ours.Items) != len(theirs.Items) {
		return fmt.Errorf("ours (kind %d):\n%.600s\nthe oracle's (kind %d):\n%.600s", ours.Kind, ours, theirs.Kind, theirs)
	}
	for i := range ours.Items {
		if err := differ(ours.Items[i], theirs.Items[i]); err != nil {
			return fmt.Errorf("in element %d of %d, %w", i+1, len(ours.Items), err)
		}
	}
	return nil
}

// sorted returns v with its items, groupSize at a time, in order of their text.
func sorted(v client.Value, groupSize int) client.Value {
	groups := slices.SortedFunc(slices.Chunk(v.Items, groupSize), func(a, b []client.Value) int {
		return cmp.Compare(a[0].Text, b[0].Text)
	})
	v.Items = slices.Concat(groups...)
	return v
}

// shape returns v without the content of its strings and doubles.
func shape(v client.Value) client.Value {
	if v.Kind == client.KindBulk || v.Kind == client.KindDouble {
		v.Text = ""
	}
	v.Items = slices.Clone(v.Items)
	for i, item := range v.Items {
		v.Items[i] = shape(item)
	}
	return v
}

// texts returns the bulk strings of a reply that is one, or a flat list of them.
func texts(v client.Value) (all []string) {
	if v.Kind == client.KindBulk {
		return []string{v.Text}
	}
	for _, item := range v.Items {
		all = append(all, item.Text)
	}
	return all
}

// reprint returns theirs, with each double that ours gives in the shortest form
// put in that form too. Redis keeps the sign of a zero score only in its
// encoding for large sets, and Holdfast never does.
func reprint(ours, theirs client.Value) client.Value {
	if f, err := strconv.ParseFloat(theirs.Text, 64); err == nil && !math.IsNaN(f) && ours.Text == string(number.AppendDouble(nil, f)) {
		theirs.Text = ours.Text
	}
	if ours.Text == "0" && theirs.Text == "-0" {
		theirs.Text = ours.Text
	}
	theirs.Items = slices.Clone(theirs.Items)
	for i := range min(len(ours.Items), len(theirs.Items)) {
		theirs.Items[i] = reprint(ours.Items[i], theirs.Items[i])
	}
	return theirs
}
