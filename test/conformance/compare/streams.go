package compare

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"holdfast/core/number"
	"holdfast/server/client"
)

// wordAt returns the position of a keyword among args, or -1.
func wordAt(args []string, keyword string) int {
	return slices.IndexFunc(args, func(arg string) bool { return strings.EqualFold(arg, keyword) })
}

// anyAfter reports whether a keyword is ever followed by an integer in a range.
func anyAfter(args []string, keyword string, lowest, highest int64) bool {
	for i := 1; i < len(args); i++ {
		if strings.EqualFold(args[i-1], keyword) && isBetween(args[i], lowest, highest) {
			return true
		}
	}
	return false
}

func isBetween(arg string, lowest, highest int64) bool {
	n, ok := number.ParseInt([]byte(arg))
	return ok && lowest <= n && n <= highest
}

// addsAndTrims gives the oracle the ID that our clock made for "*". A trim with
// "~" depends on Redis's nodes, so both streams are then cut to the shorter one.
func addsAndTrims(e *episode, args []string) (client.Value, error) {
	ours, explicit := e.ours.do(args...), slices.Clone(args)
	if i := newIDAt(args); ours.Kind == client.KindBulk && args[i] == "*" {
		explicit[i] = ours.Text
	}
	theirs := e.oracle.do(explicit...)
	if slices.Contains(args, "~") && ours.Kind != client.KindError {
		ourLength, theirLength := e.both("XLEN", args[1])
		e.both("XTRIM", args[1], "MAXLEN", strconv.FormatInt(min(ourLength.Int, theirLength.Int), 10))
		theirs.Int = ours.Int
	}
	return ours, differ(ours, theirs)
}

// newIDAt returns the position of the ID in a valid XADD.
func newIDAt(args []string) (i int) {
	for i = 2; i+1 < len(args); i++ {
		switch strings.ToUpper(args[i]) {
		case "MAXLEN", "MINID", "LIMIT":
			if i++; args[i] == "~" || args[i] == "=" {
				i++
			}
		case "NOMKSTREAM":
		default:
			return i
		}
	}
	return i
}

// readsStreams is mayBlock for BLOCK. Redis 7.0 words one error otherwise, and
// makes a consumer only once there is something to give it.
func readsStreams(e *episode, args []string) (client.Value, error) {
	if anyAfter(args, "BLOCK", 9.2e18, math.MaxInt64) {
		return client.Value{}, nil
	}
	ours, theirs := e.both(args...)
	const unbalanced = "ERR Unbalanced "
	if strings.HasPrefix(ours.Text, unbalanced) && strings.HasPrefix(theirs.Text, unbalanced) ||
		theirs.IsNull() && differ(ours, blocked) == nil && wordAt(args, "BLOCK") > 0 {
		theirs = ours
	}
	if ours.Kind != client.KindError && nameOf(args) == "xreadgroup" {
		e.makeReadersConsumers(args)
	}
	return ours, differ(ours, theirs)
}

func (e *episode) makeReadersConsumers(args []string) {
	var group, consumer string
	for !strings.EqualFold(args[0], "STREAMS") {
		if strings.EqualFold(args[0], "GROUP") {
			group, consumer, args = args[1], args[2], args[2:]
		}
		args = args[1:]
	}
	for _, key := range args[1 : 1+len(args)/2] {
		e.oracle.do("XGROUP", "CREATECONSUMER", key, group, consumer)
	}
}

// setsLastID allows for Redis 7.0 taking an ID before a deleted entry's, which 7.2 refuses.
func setsLastID(e *episode, args []string) (client.Value, error) {
	ours := e.ours.do(args...)
	if strings.HasSuffix(ours.Text, "smaller than current max_deleted_entry_id") {
		return client.Value{}, nil
	}
	return ours, differ(ours, e.oracle.do(args...))
}

// longestRaceMs is the longest idle time that the oracle's real clock might reach.
const longestRaceMs = 600_000

// claimsEntries leaves out a least idle time that the oracle's clock could decide.
// Redis 7.0 makes the consumer only if it gets an entry. A huge COUNT is left out
// too, since Redis allocates for it.
func claimsEntries(e *episode, args []string) (client.Value, error) {
	if len(args) > 4 && isBetween(args[4], 1, longestRaceMs) || anyAfter(args, "COUNT", 1<<24, math.MaxInt64/16) {
		return client.Value{}, nil
	}
	ours, err := exactly(e, args)
	if ours.Kind != client.KindError {
		e.oracle.do("XGROUP", "CREATECONSUMER", args[1], args[2], args[3])
	}
	return ours, err
}

// listsPending ignores the idle times, and leaves out a filter that the oracle's clock could decide.
func listsPending(e *episode, args []string) (client.Value, error) {
	if anyAfter(args, "IDLE", 1, longestRaceMs) {
		return client.Value{}, nil
	}
	ours, theirs := e.both(args...)
	if len(args) == 3 {
		return ours, differ(ours, theirs)
	}
	return ours, differ(withoutDeliveryTimes(ours), withoutDeliveryTimes(theirs))
}

// withoutDeliveryTimes blanks the last but one element of each row.
func withoutDeliveryTimes(rows client.Value) client.Value {
	rows.Items = slices.Clone(rows.Items)
	for i := range rows.Items {
		if row := slices.Clone(rows.Items[i].Items); len(row) > 2 {
			row[len(row)-2].Int = 0
			rows.Items[i].Items = row
		}
	}
	return rows
}

// describesStream ignores the times, the figures of Redis's radix tree, and the
// fields that 7.0 lacks. The text of HELP is our own.
func describesStream(e *episode, args []string) (client.Value, error) {
	ours, theirs := e.both(args...)
	if len(args) == 2 && wordAt(args, "HELP") == 1 {
		theirs.Items = ours.Items
	}
	return ours, differ(comparableInfo(ours), comparableInfo(theirs))
}

func comparableInfo(v client.Value) client.Value {
	items := v.Items
	v.Items = nil
	for i := 0; i < len(items); i++ {
		switch items[i].Text {
		case "inactive", "active-time":
			i++
		case "radix-tree-keys", "radix-tree-nodes", "idle", "seen-time":
			v.Items = append(v.Items, items[i])
			i++
		case "pending":
			v.Items = append(v.Items, items[i], withoutDeliveryTimes(items[i+1]))
			i++
		default:
			v.Items = append(v.Items, comparableInfo(items[i]))
		}
	}
	return v
}
