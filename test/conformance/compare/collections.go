package compare

import (
	"math"
	"slices"
	"strings"

	"holdfast/core/number"
	"holdfast/server/client"
)

// anyRange is withShortestDoubles, but leaves out a range by name among unequal
// scores, which Redis leaves undefined and answers by the set's encoding.
func anyRange(e *episode, args []string) (client.Value, error) {
	source := 1
	if nameOf(args) == "zrangestore" {
		source = 2
	}
	byName := strings.Contains(nameOf(args), "lex") ||
		slices.ContainsFunc(args, func(arg string) bool { return strings.EqualFold(arg, "BYLEX") })
	if byName && len(args) > source && e.oracle.do("ZCOUNT", args[source], "0", "0").Int != e.oracle.do("ZCARD", args[source]).Int {
		return client.Value{}, nil
	}
	return withShortestDoubles(e, args)
}

// randomElements requires as many elements as the oracle drew, distinct unless the
// count is negative, and each with the value that lookUp gives for it, if asked for.
// It leaves out the huge negative counts, on which Redis works until its memory is gone.
func randomElements(lookUp string) tolerance {
	return func(e *episode, args []string) (client.Value, error) {
		var count int64
		if len(args) > 2 {
			count, _ = number.ParseInt([]byte(args[2]))
		}
		paired := len(args) > 3
		if refused := count == math.MinInt64 || paired && count < -math.MaxInt64/2; count < -10_000 && !refused {
			return client.Value{}, nil
		}
		ours, err := sameShape(e, args)
		names, values := namesAndValues(ours, paired)
		if err != nil || len(names) == 0 {
			return ours, err
		}
		stored := e.oracle.do(append([]string{lookUp, args[1]}, names...)...).Items
		var present []string
		for i, found := range stored {
			if !found.IsNull() && (found.Kind != client.KindInt || found.Int == 1) {
				present = append(present, names[i])
			}
		}
		err = drawnFrom(present, names, count < 0)
		if err == nil && paired {
			given := client.Value{Items: values}
			err = differ(given, reprint(given, client.Value{Items: stored}))
		}
		return ours, err
	}
}

// namesAndValues takes apart a reply of names, or of pairs in either protocol's form.
func namesAndValues(v client.Value, paired bool) (names []string, values []client.Value) {
	if !paired {
		return texts(v), nil
	}
	for items := v.Items; len(items) > 0; {
		pair := items[0].Items
		if len(pair) == 0 {
			pair, items = items[:2], items[2:]
		} else {
			items = items[1:]
		}
		names, values = append(names, pair[0].Text), append(values, pair[1])
	}
	return names, values
}

// rankInRange leaves out the lowest RANK of LPOS, which Redis 7.0 negates with an overflow and 7.2 refuses.
func rankInRange(e *episode, args []string) (client.Value, error) {
	for i, arg := range args[1:] {
		if rank, _ := number.ParseInt([]byte(arg)); rank == math.MinInt64 && strings.EqualFold(args[i], "RANK") {
			return client.Value{}, nil
		}
	}
	return exactly(e, args)
}
