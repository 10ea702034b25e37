package workload

import (
	"cmp"
	"slices"
	"time"

	"holdfast/test/faults/history"
)

// queue has producers and blocking consumers. On every other key the consumers
// use BLMOVE, which keeps each item in a second list, so that none may be lost
// whatever happens to a reply.
var queue = Workload{
	Name: "queue",
	Work: func(s *Session) {
		const turns = 60
		key := s.key(turns)
		take := command("BLPOP", key, "0.15")
		if key[len(key)-2]%2 == 1 { // the last digit of its number
			take = command("BLMOVE", key, key+takenSuffix, "LEFT", "RIGHT", "0.15")
		}
		if s.IntN(10) == 0 { // a consumer hangs up, and what it took may go back
			s.Timeout = time.Duration(1+s.IntN(50)) * time.Millisecond
			s.Do(take...)
			s.Timeout = workTimeout
		}
		s.burst(func() []string {
			if s.IntN(2) == 0 {
				return take
			}
			return command("RPUSH", key, s.unique())
		})
	},
	Audit: func(key string) [][]string { return append(wholeList(key+takenSuffix), wholeList(key)...) },
	Check: checkQueue,
}

const takenSuffix = ":taken"

func checkQueue(ops []history.Op) *history.Violation {
	var taken, left history.Op
	var rest []history.Op
	pop := "BLPOP"
	for _, op := range ops {
		switch {
		case op.Name() == "BLMOVE":
			pop = "BLMOVE"
		case op.Name() == "LRANGE" && op.Args[1] != keyOf(op):
			taken = op
			continue
		case op.Name() == "LRANGE":
			left = op
		}
		rest = append(rest, op)
	}
	pushes := writesByValue(rest, "RPUSH")
	violation := cmp.Or(checkNothingLost(rest, pushes, pop, "LRANGE"), checkFirstInFirstOut(rest, pushes, pop))
	if violation != nil || pop == "BLPOP" {
		return violation
	}
	return checkMoves(rest, taken, left)
}

// checkFirstInFirstOut requires that no pop passes over an item that was in the
// queue all the while: neither for a later item, nor by timing out. A BLPOP of
// unknown outcome may have held one item meanwhile, which then went back.
func checkFirstInFirstOut(ops []history.Op, pushes writes, pop string) *history.Violation {
	for _, op := range ops {
		if op.Name() != pop || !succeeded(op) {
			continue
		}
		since := op.Call
		if !op.Reply.IsNull() {
			since = pushes.byValue[popped(op)].Call
		}
		mayBeHeld := unknownPopsBefore(ops, op)
		for value, taker := range pushes.claimant {
			if push := pushes.byValue[value]; succeeded(push) && push.Return < since && op.Return < taker.Call {
				if mayBeHeld--; mayBeHeld < 0 {
					return history.Violated("the second command passed over the item of the first, which the third found", push, op, taker)
				}
			}
		}
	}
	return nil
}

func unknownPopsBefore(ops []history.Op, later history.Op) (count int) {
	for _, op := range ops {
		if op.Name() == "BLPOP" && op.Outcome == history.Unknown && op.Call <= later.Return {
			count++
		}
	}
	return count
}

// checkMoves requires that the two lists together hold each item once, and that
// the items taken are those of the moves, in a possible order.
func checkMoves(ops []history.Op, taken, left history.Op) *history.Violation {
	pushes := writesByValue(ops, "RPUSH")
	items := texts(taken.Reply)
	var pushOrder, moveOrder []ranked
	for i, value := range slices.Concat(items, texts(left.Reply)) {
		push, violation := pushes.claim(value, left)
		if violation != nil {
			return violation
		}
		pushOrder = append(pushOrder, ranked{push, int64(i)})
	}
	if lost := pushes.unclaimed(); len(lost) > 0 {
		return history.Violated("an item is in neither list", lost[0], taken, left)
	}
	possibleMoves := 0
	for _, op := range ops {
		if op.Name() != "BLMOVE" || op.Outcome == history.Failed || op.Reply.IsNull() {
			continue
		}
		if possibleMoves++; succeeded(op) {
			moveOrder = append(moveOrder, ranked{op, int64(slices.Index(items, op.Reply.Text))})
		}
	}
	if len(items) > possibleMoves {
		return history.Violated("a move that was refused, or timed out, took an item", taken)
	}
	return cmp.Or(checkOrder(pushOrder), checkOrder(moveOrder))
}
