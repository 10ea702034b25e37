package compare

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"holdfast/core/number"
	"holdfast/server/client"
)

// A tolerance sends a command to both sides, judges the replies and leaves the
// two states equal. It returns our reply, or the zero Value if it sent nothing.
type tolerance func(e *episode, args []string) (client.Value, error)

var tolerances = map[string]tolerance{
	"any-order":               inAnyOrder(1),
	"any-order-pairs":         inAnyOrder(2),
	"shortest-doubles":        withShortestDoubles,
	"any-range":               anyRange,
	"rank-with-score":         rankWithScore,
	"random-members":          randomElements("SMISMEMBER"),
	"random-fields":           randomElements("HMGET"),
	"random-scored":           randomElements("ZMSCORE"),
	"may-block-timeout-first": mayBlockTimeoutFirst,
	"rank-in-range":           rankInRange,
	"random-removal":          randomRemoval,
	"adds-and-trims":          addsAndTrims,
	"reads-streams":           readsStreams,
	"claims-entries":          claimsEntries,
	"sets-last-id":            setsLastID,
	"unwatched-in-redis":      exactly, // having a tolerance keeps a command out of the trials of WATCH
	"lists-pending":           listsPending,
	"describes-stream":        describesStream,
	"may-block":               mayBlock,
	"own-clock":               sameShape,
	"sets-deadline":           setsDeadline,
	"whole-scan":              wholeScan,
	"random-key":              randomKey,
	"sound-fields":            soundFields,
	"own-figures":             ownFigures,
	"modest-offsets":          modestOffsets,
	"modest-strings":          modestStrings,
	"may-not-compile":         mayNotCompile,
	"sorted-alike":            sortedAlike,
	"date-in-seconds":         dateLeft(time.Second),
	"date-in-milliseconds":    dateLeft(time.Millisecond),
	"seconds-left":            timeLeft(time.Second),
	"milliseconds-left":       timeLeft(time.Millisecond),
}

func exactly(e *episode, args []string) (client.Value, error) {
	ours, theirs := e.both(args...)
	return ours, differ(ours, theirs)
}

func sameShape(e *episode, args []string) (client.Value, error) {
	ours, theirs := e.both(args...)
	return ours, differ(shape(ours), shape(theirs))
}

func inAnyOrder(groupSize int) tolerance {
	return func(e *episode, args []string) (client.Value, error) {
		ours, theirs := e.both(args...)
		return ours, differ(sorted(ours, groupSize), sorted(theirs, groupSize))
	}
}

// withShortestDoubles allows for Redis 7.0 printing 17 digits. The two must
// still be exactly equal as numbers.
func withShortestDoubles(e *episode, args []string) (client.Value, error) {
	ours, theirs := e.both(args...)
	return ours, differ(ours, reprint(ours, theirs))
}

// mayNotCompile allows a script's syntax error to be in other words.
func mayNotCompile(e *episode, args []string) (client.Value, error) {
	const prefix = "ERR Error compiling script"
	ours, theirs := e.both(args...)
	if strings.HasPrefix(ours.Text, prefix) && strings.HasPrefix(theirs.Text, prefix) {
		theirs.Text = ours.Text
	}
	return ours, differ(ours, theirs)
}

// rankWithScore works out from Redis 7.0 what 7.2 answers to a third argument.
func rankWithScore(e *episode, args []string) (client.Value, error) {
	if len(args) != 4 {
		return exactly(e, args)
	}
	ours, want := e.ours.do(args...), e.oracle.do(args[:3]...)
	switch {
	case !strings.EqualFold(args[3], "WITHSCORE"):
		want = client.Value{Kind: client.KindError, Text: "ERR syntax error"}
	case want.Kind == client.KindInt:
		want = client.Value{Kind: client.KindArray, Items: []client.Value{want, e.oracle.do("ZSCORE", args[1], args[2])}}
	case want.IsNull() && e.oracle.protocol == 2:
		want.Kind = client.KindNullArray
	}
	return ours, differ(ours, reprint(ours, want))
}

// randomRemoval judges as randomElements does, and then makes the oracle's set
// lose our members instead of its own.
func randomRemoval(e *episode, args []string) (client.Value, error) {
	if len(args) < 2 {
		return exactly(e, args)
	}
	members := texts(e.oracle.do("SMEMBERS", args[1]))
	ours, theirs := e.both(args...)
	if err := differ(shape(ours), shape(theirs)); err != nil || len(texts(ours)) == 0 {
		return ours, err
	}
	e.oracle.do(append([]string{"SADD", args[1]}, texts(theirs)...)...)
	e.oracle.do(append([]string{"SREM", args[1]}, texts(ours)...)...)
	return ours, drawnFrom(members, texts(ours), false)
}

func drawnFrom(members, drawn []string, mayRepeat bool) error {
	for i, member := range drawn {
		if !slices.Contains(members, member) || !mayRepeat && slices.Contains(drawn[:i], member) {
			return fmt.Errorf("we drew %q twice, or it is not a member", member)
		}
	}
	return nil
}

// mayBlock allows the oracle's real clock to end a wait before it was noticed.
// It leaves out a time-out whose deadline in milliseconds is near or past the
// end of int64, where Redis 7.0 overflows.
func mayBlock(e *episode, args []string) (client.Value, error) {
	return mayBlockFor(e, args, args[len(args)-1])
}

func mayBlockTimeoutFirst(e *episode, args []string) (client.Value, error) {
	return mayBlockFor(e, args, args[min(1, len(args)-1)])
}

func mayBlockFor(e *episode, args []string, timeout string) (client.Value, error) {
	if seconds, _ := number.ParseBound([]byte(timeout)); seconds > 9.2e15 {
		return client.Value{}, nil
	}
	ours, theirs := e.both(args...)
	if theirs.IsNull() {
		theirs = blocked
	}
	return ours, differ(ours, reprint(ours, theirs))
}

// timeLeft allows a TTL to have run down since the episode began.
func timeLeft(unit time.Duration) tolerance {
	return func(e *episode, args []string) (client.Value, error) {
		ours, theirs := e.both(args...)
		if ours.Int > 0 && theirs.Int > 0 && e.isNear(ours.Int, theirs.Int, unit) {
			theirs.Int = ours.Int
		}
		return ours, differ(ours, theirs)
	}
}

func (e *episode) isNear(a, b int64, unit time.Duration) bool {
	return max(a-b, b-a) <= int64(time.Since(e.started)/unit)+2
}

// setsDeadline checks the deadline of the command's first key, and then takes
// it out of the race between the two clocks. A key that could lapse during the
// episode is deleted. Any other gets a TTL that no command draws, so that a
// later GT or LT is not decided by a millisecond.
func setsDeadline(e *episode, args []string) (client.Value, error) {
	const soonMs, settledMs = 3_600_000, "907200000" // an hour; ten and a half days

	reply, err := exactly(e, args)
	if err != nil || reply.Kind == client.KindError {
		return reply, err
	}
	ours, theirs := e.both("PTTL", args[1])
	switch {
	case ours.Int < 0:
		return reply, differ(ours, theirs)
	case theirs.Int == -2 && e.isNear(ours.Int, 0, time.Millisecond): // it has lapsed there already
	case theirs.Int >= 0 && e.isNear(ours.Int, theirs.Int, time.Millisecond):
	case theirs.Int >= 0 && e.isNear(ours.Int+e.ours.nowMs(), theirs.Int+e.oracle.nowMs(), time.Millisecond): // a date
	default:
		return reply, fmt.Errorf("in the PTTL that it left, %w", differ(ours, theirs))
	}
	if ours.Int < soonMs {
		e.both("DEL", args[1])
	} else {
		e.both("PEXPIRE", args[1], settledMs)
	}
	return reply, nil
}
