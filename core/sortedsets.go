package core

import (
	"errors"
	"math"
	"slices"

	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

var sortedSetCommands = []spec{
	{Name: "zcard", Arity: 2, Flags: fast, Keys: firstKey, Read: length((*store.View).SortedSet),
		Syntax: "key", Summary: "Counts the members of a sorted set."},
	{Name: "zscore", Arity: 3, Flags: fast, Keys: firstKey, Read: zscore,
		Syntax: "key member", Summary: "Gives a member's score, or nil."},
	{Name: "zmscore", Arity: -3, Flags: fast, Keys: firstKey, Read: zmscore,
		Syntax: "key member [member ...]", Summary: "Gives the scores of members, with nil for each that is missing."},
	{Name: "zrandmember", Arity: -2, Keys: firstKey, Read: zrandmember,
		Syntax: "key [count [WITHSCORES]]", Summary: "Draws members of a sorted set at random; with a negative count they may repeat."},
	{Name: "zrank", Arity: -3, Flags: fast, Keys: firstKey, Read: zrank(ascending),
		Syntax: "key member [WITHSCORE]", Summary: "Gives a member's place, where the lowest score has 0."},
	{Name: "zrevrank", Arity: -3, Flags: fast, Keys: firstKey, Read: zrank(descending),
		Syntax: "key member [WITHSCORE]", Summary: "Gives a member's place, where the highest score has 0."},
	{Name: "zadd", Arity: -4, Flags: grows | fast, Keys: firstKey, Write: zadd(zaddOptions{}),
		Syntax:  "key [NX|XX] [GT|LT] [CH] [INCR] score member [score member ...]",
		Summary: "Adds members to a sorted set, or gives them new scores."},
	{Name: "zincrby", Arity: 4, Flags: grows | fast, Keys: firstKey, Write: zadd(zaddOptions{incr: true}),
		Syntax: "key increment member", Summary: "Adds to a member's score, which starts at 0."},
	{Name: "zrem", Arity: -3, Flags: fast, Keys: firstKey, Write: zrem,
		Syntax: "key member [member ...]", Summary: "Removes members from a sorted set, and counts those that existed."},
}

var (
	errZaddNXXX   = errors.New("ERR XX and NX options at the same time are not compatible")
	errZaddGTLTNX = errors.New("ERR GT, LT, and/or NX options at the same time are not compatible")
	errZaddIncr   = errors.New("ERR INCR option supports a single increment-element pair")
	errScoreNaN   = errors.New("ERR resulting score is not a number (NaN)")
)

type direction bool

const (
	ascending  direction = false
	descending direction = true
)

func zscore(v *store.View, args []string, out *reply.Writer) error {
	set, err := v.SortedSet(args[1])
	if err != nil {
		return err
	}
	writeScore(out, set, args[2])
	return nil
}

func zmscore(v *store.View, args []string, out *reply.Writer) error {
	set, err := v.SortedSet(args[1])
	if err != nil {
		return err
	}
	out.Array(len(args[2:]))
	for _, member := range args[2:] {
		writeScore(out, set, member)
	}
	return nil
}

func writeScore(out *reply.Writer, set *value.SortedSetView, member string) {
	if score, found := set.Score(member); found {
		out.Double(score)
	} else {
		out.Null()
	}
}

func zrandmember(v *store.View, args []string, out *reply.Writer) error {
	d, err := parseDraw(args[2:], "withscores")
	if err != nil {
		return err
	}
	set, err := v.SortedSet(args[1])
	if err != nil {
		return err
	}
	if d.single {
		s, found := drawOne(set, v.Chance())
		writeOptional(out, s.Member, found)
		return nil
	}
	members, err := drawMany(set, d.count, v.Chance())
	if err != nil {
		return err
	}
	return writeScored(out, slices.Values(members), scoredIf(d.paired))
}

func zrank(order direction) readHandler {
	return func(v *store.View, args []string, out *reply.Writer) error {
		withScore := len(args) == 4
		switch {
		case len(args) > 4:
			return errArity(args)
		case withScore && !is(args[3], "withscore"):
			return errSyntax
		}
		set, err := v.SortedSet(args[1])
		if err != nil {
			return err
		}
		score, found := set.Score(args[2])
		rank := set.Rank(args[2], score)
		if order == descending {
			rank = set.Len() - 1 - rank
		}
		switch {
		case found && withScore:
			out.Array(2)
			out.Int(int64(rank))
			out.Double(score)
		case found:
			out.Int(int64(rank))
		case withScore:
			out.NullArray()
		default:
			out.Null()
		}
		return nil
	}
}

type zaddOptions struct{ nx, xx, gt, lt, ch, incr bool }

// take notes an option, and reports whether arg is one.
func (o *zaddOptions) take(arg string) bool {
	switch {
	case is(arg, "nx"):
		o.nx = true
	case is(arg, "xx"):
		o.xx = true
	case is(arg, "gt"):
		o.gt = true
	case is(arg, "lt"):
		o.lt = true
	case is(arg, "ch"):
		o.ch = true
	case is(arg, "incr"):
		o.incr = true
	default:
		return false
	}
	return true
}

// parse reads the options, and appends the members that follow them to room.
func (o *zaddOptions) parse(args []string, room []value.Scored) ([]value.Scored, error) {
	for len(args) > 0 && o.take(args[0]) {
		args = args[1:]
	}
	switch {
	case len(args) == 0 || len(args)%2 != 0:
		return nil, errSyntax
	case o.nx && o.xx:
		return nil, errZaddNXXX
	case o.nx && (o.gt || o.lt) || o.gt && o.lt:
		return nil, errZaddGTLTNX
	case o.incr && len(args) > 2:
		return nil, errZaddIncr
	}
	for i := 0; i < len(args); i += 2 {
		score, ok := parseFloat(args[i])
		if !ok {
			return nil, errNotFloat
		}
		room = append(room, value.Scored{Member: args[i+1], Score: score})
	}
	return room, nil
}

// A zaddEffect is what ZADD did with one member.
type zaddEffect int

const (
	zaddRefused zaddEffect = iota
	zaddKept
	zaddRescored
	zaddAdded
)

func (o *zaddOptions) apply(set *value.SortedSet, s value.Scored) (score float64, effect zaddEffect, err error) {
	old, found := set.Score(s.Member)
	if score = s.Score; found && o.incr {
		score += old
	}
	switch {
	case found && o.nx || !found && o.xx:
		return 0, zaddRefused, nil
	case !found:
		effect = zaddAdded
	case math.IsNaN(score):
		return 0, zaddRefused, errScoreNaN
	case o.gt && score <= old || o.lt && score >= old:
		return 0, zaddRefused, nil
	case score == old:
		return score, zaddKept, nil
	default:
		effect = zaddRescored
	}
	set.Set(s.Member, score)
	return score, effect, nil
}

func zadd(preset zaddOptions) writeHandler {
	return func(tx *store.Tx, args []string, out *reply.Writer) error {
		options := preset
		members, err := options.parse(args[2:], make([]value.Scored, 0, 8))
		if err != nil {
			return err
		}
		set, err := tx.EditSortedSet(args[1], len(members))
		if err != nil {
			return err
		}
		var counted int64
		for _, member := range members {
			switch score, effect, err := options.apply(set, member); {
			case err != nil:
				return err
			case options.incr && effect == zaddRefused:
				out.Null()
			case options.incr:
				out.Double(score)
			case effect == zaddAdded || effect == zaddRescored && options.ch:
				counted++
			}
		}
		event := "zincr"
		if !options.incr {
			event = "zadd"
			out.Int(counted)
		}
		notifyIfChanged(tx, set, store.SortedSetEvent, event, args[1])
		return nil
	}
}

func zrem(tx *store.Tx, args []string, out *reply.Writer) error {
	set, err := tx.EditSortedSet(args[1], 0)
	if err != nil {
		return err
	}
	writeCount(out, args[2:], set.Remove)
	notifyIfChanged(tx, set, store.SortedSetEvent, "zrem", args[1])
	return nil
}
