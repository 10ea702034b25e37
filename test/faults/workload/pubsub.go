package workload

import (
	"maps"
	"slices"

	"holdfast/test/faults/history"
)

// pubsub publishes unique messages, half of the time in a transaction that also
// pushes the message onto a list, which so records their true order. The channel
// never changes, so that subscriptions last through faults.
var pubsub = Workload{
	Name: "pubsub",
	Work: func(s *Session) {
		key, message := s.run.keyAt(0), s.unique()
		switch s.IntN(4) {
		case 0:
			s.Do("PUBLISH", key, message)
		case 1:
			s.Pipeline(command("PUBLISH", key, message), command("PUBLISH", key, s.unique()))
		default:
			s.Transact(command("PUBLISH", key, message), command("RPUSH", key, message))
		}
	},
	Watch:  listen,
	Finish: unsubscribe,
	Audit:  wholeList,
	Check:  checkPubSub,
}

// listen keeps one subscription to a connection. The workload's turns are those
// in which it hears something, so it cannot pass in silence.
func listen(s *Session) {
	key := s.run.keyAt(0)
	if !s.Connected() && !succeeded(s.Do("SUBSCRIBE", key)) {
		s.Close()
		return
	}
	meanTurns := 300 // a node that is cut off should mostly keep its subscriber
	if s.Listen() {
		s.run.turns.Add(1)
		meanTurns = 30
	}
	if s.IntN(meanTurns) == 0 {
		unsubscribe(s)
	}
}

// unsubscribe shows up a subscription that went silent: all that was published
// before must precede the confirmation.
func unsubscribe(s *Session) {
	if s.Connected() {
		s.Do("UNSUBSCRIBE", s.run.keyAt(0))
		s.Close()
	}
}

// A subscription is what one connection did and heard.
type subscription struct {
	start, end history.Op
	pushes     []history.Op
}

func payload(push history.Op) string { return item(push.Reply, 2).Text }

func checkPubSub(ops []history.Op) *history.Violation {
	ledger, violation := checkLedger(ops)
	if violation != nil {
		return violation
	}
	places := map[string]int{} // from 1
	for i, message := range ledger {
		places[message] = i + 1
	}
	published := writesByValue(ops, "PUBLISH").byValue
	maps.Copy(published, writesByValue(ops, "MULTI").byValue)
	subscriptions := subscriptionsOf(ops)
	for _, s := range subscriptions {
		if violation := s.check(published, places); violation != nil {
			return violation
		}
	}
	return checkOneOrder(subscriptions)
}

func subscriptionsOf(ops []history.Op) (all []subscription) {
	byConn := map[int]subscription{}
	for _, op := range ops {
		s := byConn[op.Conn]
		switch op.Name() {
		case "SUBSCRIBE":
			s.start = op
		case "UNSUBSCRIBE":
			s.end = op
		case history.Push:
			s.pushes = append(s.pushes, op)
		default:
			continue
		}
		byConn[op.Conn] = s
	}
	for _, conn := range slices.Sorted(maps.Keys(byConn)) {
		all = append(all, byConn[conn])
	}
	return all
}

// check requires that the messages follow the list and real time, and that none
// is missing that was published while the subscription is known to have lasted.
func (s subscription) check(published map[string]history.Op, places map[string]int) *history.Violation {
	heard := writes{published, map[string]history.Op{}}
	order := []ranked{{s.start, 0}}
	lasted, lastPlace := s.start.Call, 0
	for i, push := range s.pushes {
		publish, violation := heard.claim(payload(push), push)
		if violation != nil {
			return violation
		}
		if publish.Name() == "MULTI" {
			place := places[payload(push)]
			if place == 0 || lastPlace > 0 && place != lastPlace+1 {
				return history.Violated("a subscriber heard a message that is not the next in the list", s.start, publish, push)
			}
			lastPlace = place
		}
		order, lasted = append(order, ranked{publish, int64(i + 1)}), max(lasted, publish.Call)
	}
	if succeeded(s.end) {
		lasted = max(lasted, s.end.Call)
	}
	for _, publish := range published {
		if !succeeded(publish) || publish.Call <= s.start.Return || publish.Return >= lasted {
			continue
		}
		if _, found := heard.claimant[publish.Args[len(publish.Args)-1]]; !found {
			return history.Violated("a subscriber missed a message", s.start, publish)
		}
	}
	return checkOrder(order)
}

// checkOneOrder requires that the subscriptions are stretches of one sequence:
// they agree on the neighbours of each message, and these form no circle.
func checkOneOrder(subscriptions []subscription) *history.Violation {
	const reason = "the subscribers did not hear stretches of one order"
	next, previous := map[string]history.Op{}, map[string]history.Op{}
	for _, s := range subscriptions {
		for i := 1; i < len(s.pushes); i++ {
			a, b := s.pushes[i-1], s.pushes[i]
			if other, known := next[payload(a)]; known && payload(other) != payload(b) {
				return history.Violated(reason, a, b, other)
			}
			if other, known := previous[payload(b)]; known && payload(other) != payload(a) {
				return history.Violated(reason, other, a, b)
			}
			next[payload(a)], previous[payload(b)] = b, a
		}
	}
	for message := range next {
		if _, follows := previous[message]; follows {
			continue
		}
		for push, more := next[message]; more; push, more = next[message] {
			delete(next, message)
			message = payload(push)
		}
	}
	for _, push := range next { // which no first message leads to
		return history.Violated(reason, push)
	}
	return nil
}
