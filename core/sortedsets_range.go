package core

import (
	"errors"
	"iter"
	"strings"

	"holdfast/core/number"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

var sortedRangeCommands = []spec{
	{Name: "zcount", Arity: 4, Flags: fast, Keys: firstKey, Read: zcount(byScore),
		Syntax: "key min max", Summary: "Counts the members whose scores lie in a range."},
	{Name: "zlexcount", Arity: 4, Flags: fast, Keys: firstKey, Read: zcount(byName),
		Syntax: "key min max", Summary: "Counts the members in a range of names, where all scores are equal."},
	{Name: "zrange", Arity: -4, Keys: firstKey, Read: zrange(rangeQuery{open: true}),
		Syntax:  "key start stop [BYSCORE|BYLEX] [REV] [LIMIT offset count] [WITHSCORES]",
		Summary: "Gives the members of a sorted set in a range of ranks, scores or names."},
	{Name: "zrevrange", Arity: -4, Keys: firstKey, Read: zrange(rangeQuery{order: descending}),
		Syntax: "key start stop [WITHSCORES]", Summary: "Gives the members in a range of ranks, counted from the highest score."},
	{Name: "zrangebyscore", Arity: -4, Keys: firstKey, Read: zrange(rangeQuery{by: byScore}),
		Syntax: "key min max [WITHSCORES] [LIMIT offset count]", Summary: "Gives the members in a range of scores, the lowest first."},
	{Name: "zrevrangebyscore", Arity: -4, Keys: firstKey, Read: zrange(rangeQuery{by: byScore, order: descending}),
		Syntax: "key max min [WITHSCORES] [LIMIT offset count]", Summary: "Gives the members in a range of scores, the highest first."},
	{Name: "zrangebylex", Arity: -4, Keys: firstKey, Read: zrange(rangeQuery{by: byName}),
		Syntax: "key min max [LIMIT offset count]", Summary: "Gives the members in a range of names, where all scores are equal."},
	{Name: "zrevrangebylex", Arity: -4, Keys: firstKey, Read: zrange(rangeQuery{by: byName, order: descending}),
		Syntax: "key max min [LIMIT offset count]", Summary: "Gives the members in a range of names, the last first, where all scores are equal."},
	{Name: "zrangestore", Arity: -5, Flags: grows, Keys: twoKeys, Write: zrangestore,
		Syntax:  "destination source start stop [BYSCORE|BYLEX] [REV] [LIMIT offset count]",
		Summary: "Stores the members of a sorted set in a range of ranks, scores or names."},
	{Name: "zremrangebyrank", Arity: 4, Keys: firstKey, Write: zremrange(byRank, "zremrangebyrank"),
		Syntax: "key start stop", Summary: "Removes the members in a range of ranks, and counts them."},
	{Name: "zremrangebyscore", Arity: 4, Keys: firstKey, Write: zremrange(byScore, "zremrangebyscore"),
		Syntax: "key min max", Summary: "Removes the members in a range of scores, and counts them."},
	{Name: "zremrangebylex", Arity: 4, Keys: firstKey, Write: zremrange(byName, "zremrangebylex"),
		Syntax: "key min max", Summary: "Removes the members in a range of names, where all scores are equal, and counts them."},
}

var (
	errScoreBound     = errors.New("ERR min or max is not a float")
	errNameBound      = errors.New("ERR min or max not valid string range item")
	errLimitByRank    = errors.New("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX")
	errScoresWithName = errors.New("ERR syntax error, WITHSCORES not supported in combination with BYLEX")
)

// A measure is what the ends of a range are given in.
type measure int

const (
	byRank measure = iota
	byScore
	byName
)

// A bound is one end of a range of scores or names.
type bound struct {
	score    float64
	name     string
	excluded bool
	infinity int // -1 or 1 for the names "-" and "+"
}

func parseBound(by measure, arg string) (b bound, err error) {
	b.name, b.excluded = strings.CutPrefix(arg, "(")
	switch {
	case by == byScore:
		var ok bool
		if b.score, ok = number.ParseBound([]byte(b.name)); !ok {
			err = errScoreBound
		}
	case b.excluded:
	case strings.HasPrefix(arg, "["):
		b.name = arg[1:]
	case arg == "-":
		b.infinity = -1
	case arg == "+":
		b.infinity = 1
	default:
		err = errNameBound
	}
	return b, err
}

func (b bound) countBelow(set *value.SortedSetView, by measure, orEqual bool) int {
	switch {
	case by == byScore:
		return set.CountBelowScore(b.score, orEqual)
	case b.infinity < 0:
		return 0
	case b.infinity > 0:
		return set.Len()
	default:
		return set.CountBelowName(b.name, orEqual)
	}
}

// A span is a range of a sorted set.
type span struct {
	by        measure
	ranks     indexRange
	low, high bound
}

func parseSpan(by measure, low, high string) (s span, err error) {
	if s.by = by; by == byRank {
		s.ranks, err = parseIndexRange(low, high)
	} else if s.low, err = parseBound(by, low); err == nil {
		s.high, err = parseBound(by, high)
	}
	return s, err
}

// within returns the span as the ranks [from, to).
func (s span) within(set *value.SortedSetView) (from, to int) {
	if s.by == byRank {
		return s.ranks.within(set.Len())
	}
	from = s.low.countBelow(set, s.by, s.low.excluded)
	return from, max(from, s.high.countBelow(set, s.by, !s.high.excluded))
}

func zcount(by measure) readHandler {
	return func(v *store.View, args []string, out *reply.Writer) error {
		span, err := parseSpan(by, args[2], args[3])
		if err != nil {
			return err
		}
		set, err := v.SortedSet(args[1])
		if err != nil {
			return err
		}
		from, to := span.within(set)
		out.Int(int64(to - from))
		return nil
	}
}

func zremrange(by measure, event string) writeHandler {
	return func(tx *store.Tx, args []string, out *reply.Writer) error {
		span, err := parseSpan(by, args[2], args[3])
		if err != nil {
			return err
		}
		set, err := tx.EditSortedSet(args[1], 0)
		if err != nil {
			return err
		}
		from, to := span.within(&set.SortedSetView)
		set.RemoveRange(from, to)
		notifyIfChanged(tx, set, store.SortedSetEvent, event, args[1])
		out.Int(int64(to - from))
		return nil
	}
}

// A rangeQuery is what ZRANGE and its older forms ask for.
type rangeQuery struct {
	open          bool // options may choose by and order
	stores        bool // there is no WITHSCORES
	by            measure
	order         direction
	withScores    bool
	offset, limit int64 // a negative limit is none
	span          span
}

// parse reads what follows the key.
func (q *rangeQuery) parse(args []string) (err error) {
	if err := q.parseOptions(args[2:]); err != nil {
		return err
	}
	low, high := args[0], args[1]
	switch {
	case q.by == byRank && q.limit != -1:
		return errLimitByRank
	case q.by == byName && q.withScores:
		return errScoresWithName
	case q.by != byRank && q.order == descending:
		low, high = high, low
	}
	q.span, err = parseSpan(q.by, low, high)
	return err
}

func (q *rangeQuery) parseOptions(args []string) (err error) {
	q.limit = -1
	for i := 0; i < len(args) && err == nil; i++ {
		switch arg := args[i]; {
		case !q.stores && is(arg, "withscores"):
			q.withScores = true
		case is(arg, "limit") && i+2 < len(args):
			if q.offset, err = parseInt(args[i+1]); err == nil {
				q.limit, err = parseInt(args[i+2])
			}
			i += 2
		case q.open && q.order == ascending && is(arg, "rev"):
			q.order = descending
		case q.open && q.by == byRank && is(arg, "byscore"):
			q.by = byScore
		case q.open && q.by == byRank && is(arg, "bylex"):
			q.by = byName
		default:
			err = errSyntax
		}
	}
	return err
}

// members yields the answer.
func (q *rangeQuery) members(set *value.SortedSetView) iter.Seq[value.Scored] {
	n := set.Len()
	from, to := q.span.within(set)
	if q.by != byRank {
		if q.order == descending {
			from, to = n-to, n-from
		}
		from, to = q.page(from, to)
	}
	// Up to here, ranks count in the query's order.
	if q.order == descending {
		from, to = n-to, n-from
	}
	return set.Range(from, to, q.order == descending)
}

// page applies LIMIT.
func (q *rangeQuery) page(from, to int) (int, int) {
	if q.offset < 0 || q.offset > int64(to-from) {
		return to, to
	}
	from += int(q.offset)
	if q.limit >= 0 && q.limit < int64(to-from) {
		to = from + int(q.limit)
	}
	return from, to
}

func zrange(preset rangeQuery) readHandler {
	return func(v *store.View, args []string, out *reply.Writer) error {
		query := preset
		if err := query.parse(args[2:]); err != nil {
			return err
		}
		set, err := v.SortedSet(args[1])
		if err != nil {
			return err
		}
		return writeScored(out, query.members(set), scoredIf(query.withScores))
	}
}

func zrangestore(tx *store.Tx, args []string, out *reply.Writer) error {
	query := rangeQuery{open: true, stores: true}
	if err := query.parse(args[3:]); err != nil {
		return err
	}
	source, err := tx.SortedSet(args[2])
	if err != nil {
		return err
	}
	return storeResult(tx, args[1], collectScored(query.members(source)), store.SortedSetEvent, "zrangestore", out)
}
