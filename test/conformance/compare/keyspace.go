package compare

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"holdfast/core/number"
	"holdfast/server/client"
)

// wholeScan compares what a scan from 0 to its end finds, since each side has
// cursors of its own.
func wholeScan(e *episode, args []string) (client.Value, error) {
	cursorAt, groupSize := 2, 2
	switch nameOf(args) {
	case "scan":
		cursorAt, groupSize = 1, 1
	case "sscan":
		groupSize = 1
	}
	ours, theirs := e.both(args...)
	if ours.Kind == client.KindError || theirs.Kind == client.KindError {
		return ours, differ(ours, theirs)
	}
	found := sorted(e.ours.scanAll(args, cursorAt), groupSize)
	return ours, differ(found, reprint(found, sorted(e.oracle.scanAll(args, cursorAt), groupSize)))
}

func (s *side) scanAll(args []string, cursorAt int) client.Value {
	args = slices.Clone(args)
	all := client.Value{Kind: client.KindArray}
	for args[cursorAt] = "0"; ; {
		page := s.do(args...)
		all.Items = append(all.Items, page.Items[1].Items...)
		if args[cursorAt] = page.Items[0].Text; args[cursorAt] == "0" {
			return all
		}
	}
}

// randomKey requires a key that the oracle has too.
func randomKey(e *episode, args []string) (client.Value, error) {
	ours, err := sameShape(e, args)
	if err == nil && ours.Kind == client.KindBulk && e.oracle.do("EXISTS", ours.Text).Int != 1 {
		err = fmt.Errorf("we drew %q, which is no key", ours.Text)
	}
	return ours, err
}

// ownFigures allows any text or number in place of another.
func ownFigures(e *episode, args []string) (client.Value, error) {
	ours, theirs := e.both(args...)
	if ours.Kind == client.KindInt && ours.Int > 0 && theirs.Int > 0 {
		theirs.Int = ours.Int
	}
	return ours, differ(shape(ours), shape(theirs))
}

// dateLeft is timeLeft for a deadline given as a date, by each side's own clock.
func dateLeft(unit time.Duration) tolerance {
	return func(e *episode, args []string) (client.Value, error) {
		ours, theirs := e.both(args...)
		ahead := (e.oracle.nowMs() - e.ours.nowMs()) / unit.Milliseconds()
		if ours.Int > 0 && theirs.Int > 0 && e.isNear(ours.Int+ahead, theirs.Int, unit) {
			theirs.Int = ours.Int
		}
		return ours, differ(ours, theirs)
	}
}

// modestOffsets leaves out a command that might make a string of many megabytes,
// which would only slow the comparison.
func modestOffsets(e *episode, args []string) (client.Value, error) {
	if slices.ContainsFunc(args, func(arg string) bool {
		n, _ := number.ParseInt([]byte(arg))
		return 1<<20 < n && n < 1<<32
	}) {
		return client.Value{}, nil
	}
	return exactly(e, args)
}

// soundFields is modestOffsets that also leaves out a saturating SET of a number
// near -2^63, where Redis overflows and stores the field's highest number.
func soundFields(e *episode, args []string) (client.Value, error) {
	saturates := false
	for i, arg := range args {
		saturates = saturates || strings.EqualFold(arg, "SAT")
		if n, _ := number.ParseInt([]byte(arg)); saturates && n < -1<<62 && i > 3 && strings.EqualFold(args[i-3], "SET") {
			return client.Value{}, nil
		}
	}
	return modestOffsets(e, args)
}

// modestStrings leaves out an LCS that is slow, or past Holdfast's limit.
func modestStrings(e *episode, args []string) (client.Value, error) {
	if len(args) > 2 && e.oracle.do("STRLEN", args[1]).Int*e.oracle.do("STRLEN", args[2]).Int > 1<<20 {
		return client.Value{}, nil
	}
	return exactly(e, args)
}

// sortedAlike leaves Redis no room for an order that it does not specify. That is
// so for ALPHA with BY, where weights can be tied; for a set that is not sorted;
// and for ALPHA on elements that hold a NUL, at which Redis stops comparing. In
// those cases only the length counts, and a stored result is deleted.
func sortedAlike(e *episode, args []string) (client.Value, error) {
	has := func(option string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return strings.EqualFold(arg, option) })
	}
	if len(args) < 2 {
		return exactly(e, args)
	}
	elements := texts(e.oracle.do("SORT_RO", args[1], "BY", "nosort"))
	hasNUL := slices.ContainsFunc(elements, func(element string) bool { return strings.Contains(element, "\x00") })
	isSet := e.oracle.do("TYPE", args[1]).Text == "set"
	e.oracle.do("SCAN", "0") // clears C's errno, which SORT would take for its own
	if unspecified := has("BY") && (has("ALPHA") || isSet) || hasNUL && has("ALPHA"); !unspecified {
		return exactly(e, args)
	}
	ours, theirs := e.both(args...)
	if ours.Kind == client.KindArray && theirs.Kind == client.KindArray {
		return ours, differ(client.Value{Text: strconv.Itoa(len(ours.Items))}, client.Value{Text: strconv.Itoa(len(theirs.Items))})
	}
	for i, arg := range args[:len(args)-1] {
		if strings.EqualFold(arg, "STORE") {
			e.both("DEL", args[i+1])
		}
	}
	return ours, differ(ours, theirs)
}
