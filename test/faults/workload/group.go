package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"holdfast/server/client"
	"holdfast/test/faults/history"
)

// group adds unique values to a stream, which one consumer group reads. The
// consumers drop some of what they get, as if they had died, and claim what
// others have left.
var group = Workload{
	Name: "group",
	Work: produceAndConsume,
	Audit: func(key string) [][]string {
		return [][]string{
			createGroup(key), // the clients' attempts may all have failed
			{"XRANGE", key, "-", "+"},
			{"XPENDING", key, groupName, "-", "+", "1000000"},
			{"XINFO", "GROUPS", key},
		}
	},
	Check:   checkGroup,
	Refusal: "BUSYGROUP",
}

const (
	groupName      = "g"
	entriesPerRead = 2
)

func createGroup(key string) []string {
	return command("XGROUP", "CREATE", key, groupName, "0", "MKSTREAM")
}

func produceAndConsume(s *Session) {
	key, consumer := s.key(60), fmt.Sprint(s.ID)
	if s.seen != key {
		if !succeeded(s.Do(createGroup(key)...)) {
			return
		}
		s.seen = key
	}
	var acks [][]string
	for _, op := range s.burst(func() []string {
		switch n := s.IntN(8); {
		case n == 0:
			return command("XAUTOCLAIM", key, groupName, consumer, "50", "0", "COUNT", "3")
		case n < 4:
			return command("XREADGROUP", "GROUP", groupName, consumer, "COUNT", fmt.Sprint(entriesPerRead), "BLOCK", "150", "STREAMS", key, ">")
		}
		return command("XADD", key, "*", "v", s.unique())
	}) {
		for _, e := range entriesOf(op) {
			if s.IntN(4) > 0 {
				acks = append(acks, command("XACK", key, groupName, e.id))
			}
		}
	}
	if len(acks) > 0 {
		s.Pipeline(acks...)
	}
}

type entry struct{ id, value string }

// entriesOf returns the entries in a command's reply.
func entriesOf(op history.Op) (entries []entry) {
	var list client.Value
	switch op.Name() {
	case "XRANGE":
		list = op.Reply
	case "XREADGROUP":
		list = item(item(op.Reply, 0), 1)
	case "XAUTOCLAIM":
		list = item(op.Reply, 1)
	}
	for _, e := range list.Items {
		entries = append(entries, entry{item(e, 0).Text, item(item(e, 1), 1).Text})
	}
	return entries
}

func compareIDs(a, b string) int {
	aMs, aSerial, _ := strings.Cut(a, "-")
	bMs, bSerial, _ := strings.Cut(b, "-")
	return cmp.Or(cmp.Compare(parse(aMs), parse(bMs)), cmp.Compare(parse(aSerial), parse(bSerial)))
}

func checkGroup(ops []history.Op) *history.Violation {
	last := map[string]history.Op{} // of each name, so the audits
	for _, op := range ops {
		if succeeded(op) {
			last[op.Name()] = op
		}
	}
	info := texts(item(last["XINFO"].Reply, 0))
	cursor := item(item(last["XINFO"].Reply, 0), slices.Index(info, "last-delivered-id")+1).Text
	stream := entriesOf(last["XRANGE"])
	delivered := 0
	for delivered < len(stream) && compareIDs(stream[delivered].id, cursor) <= 0 {
		delivered++
	}
	return cmp.Or(
		checkStream(ops, last["XRANGE"]),
		checkDeliveries(ops, stream, delivered),
		checkAcknowledgements(ops, stream[:delivered], last["XPENDING"]),
	)
}

// checkStream requires that the final stream holds each addition once, under
// the ID that it was told, and that the IDs rise with real time.
func checkStream(ops []history.Op, final history.Op) *history.Violation {
	adds, stream := writesByValue(ops, "XADD"), entriesOf(final)
	var order []ranked
	for i, e := range stream {
		add, violation := adds.claim(e.value, final)
		switch {
		case violation != nil:
			return violation
		case succeeded(add) && add.Reply.Text != e.id:
			return history.Violated(fmt.Sprintf("%s has the ID %s, which is not what its XADD was told", e.value, e.id), add, final)
		case i > 0 && compareIDs(stream[i-1].id, e.id) >= 0:
			return history.Violated("the IDs do not rise at "+e.id, final)
		}
		order = append(order, ranked{add, int64(i)})
	}
	if lost := adds.unclaimed(); len(lost) > 0 {
		return history.Violated("an acknowledged entry is lost", lost[0], final)
	}
	return checkOrder(order)
}

// checkDeliveries requires that the entries that the group counts as delivered
// were each new to one read, in order, and that no others were.
func checkDeliveries(ops []history.Op, stream []entry, delivered int) *history.Violation {
	readers := map[int]history.Op{} // by place in the stream
	var order []ranked
	var timeouts []history.Op
	unknownReads := 0
	for _, op := range ops {
		isRead := op.Name() == "XREADGROUP"
		switch {
		case isRead && op.Outcome == history.Unknown:
			unknownReads++
		case isRead && op.Reply.IsNull():
			timeouts = append(timeouts, op)
		case !isRead && op.Name() != "XAUTOCLAIM":
			continue
		}
		for _, e := range entriesOf(op) {
			place := slices.Index(stream, e)
			switch first, again := readers[place]; {
			case place < 0:
				return history.Violated("a consumer got "+e.id+", which the stream does not hold", op)
			case place >= delivered:
				return history.Violated(e.id+" was delivered, and still counts as new", op)
			case isRead && again:
				return history.Violated(e.id+" was delivered as new twice", first, op)
			case isRead:
				readers[place], order = op, append(order, ranked{op, int64(place)})
			}
		}
	}
	if unread := delivered - len(readers); unread > unknownReads*entriesPerRead {
		return history.Violated(fmt.Sprintf("%d entries were delivered to nobody, and only %d reads have unknown outcomes", unread, unknownReads))
	}
	adds := writesByValue(ops, "XADD")
	for _, timeout := range timeouts {
		for place, e := range stream {
			add, stillNew := adds.byValue[e.value], place >= delivered || timeout.Return < readers[place].Call
			if succeeded(add) && add.Return < timeout.Call && stillNew {
				return history.Violated("a read that timed out passed over a new entry", add, timeout)
			}
		}
	}
	return checkOrder(order)
}

// checkAcknowledgements requires that each delivered entry is pending until one
// XACK takes it, and never afterwards.
func checkAcknowledgements(ops []history.Op, delivered []entry, final history.Op) *history.Violation {
	acks, perhapsAcked := map[string]history.Op{}, map[string]bool{}
	for _, op := range ops {
		if op.Name() != "XACK" || op.Outcome != history.Unknown && op.Reply.Int == 0 {
			continue
		}
		id := op.Args[3]
		if perhapsAcked[id] = true; succeeded(op) {
			if first, again := acks[id]; again {
				return history.Violated(id+" was acknowledged twice", first, op)
			}
			acks[id] = op
		}
	}
	pending := map[string]bool{}
	for _, row := range final.Reply.Items {
		pending[item(row, 0).Text] = true
	}
	for _, op := range ops {
		if op.Name() == "XACK" && succeeded(op) && pending[op.Args[3]] {
			return history.Violated("an entry is still pending after its XACK", op, final)
		}
		for _, e := range entriesOf(op) {
			if ack, acked := acks[e.id]; op.Name() == "XAUTOCLAIM" && acked && ack.Return < op.Call {
				return history.Violated(e.id+" was still pending after its XACK", ack, op)
			}
		}
	}
	for _, e := range delivered {
		if !pending[e.id] && !perhapsAcked[e.id] {
			return history.Violated(e.id+" is not pending, though it was delivered and nobody acknowledged it", final)
		}
		delete(pending, e.id)
	}
	if len(pending) > 0 {
		return history.Violated("an entry is pending that was never delivered", final)
	}
	return nil
}
