// Package workload says what clients do while faults happen, and what their
// histories must satisfy. Each workload is one file, and one row of All.
//
// Every value that is written is unique, so a history shows which command each
// value came from. That makes most checks exact without a search.
package workload

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"holdfast/server/client"
	"holdfast/test/faults/history"
)

// All are the workloads. They run side by side in every round.
var All = []Workload{register, expiry, counter, appends, queue, lock, sequence, once, set, transfer, group, pubsub, scripted}

// A Workload is a use of the cluster with a promise that can be checked.
type Workload struct {
	Name string
	// Work is one turn of a client. Each node has one such client.
	Work func(*Session)
	// Watch, if set, is one turn of a further client on each node, which only
	// reads. No write holds it up, so it keeps asking a deposed leader.
	Watch func(*Session)
	// Finish, if set, is the last turn of each client that watches.
	Finish func(*Session)
	// Audit returns the reads that show a key's final state.
	Audit func(key string) [][]string
	// Check judges the commands on one key, audits included.
	Check func([]history.Op) *history.Violation
	// Refusal is the one error code that its commands may get, if any.
	Refusal string
}

// Verify judges a whole history.
func (w Workload) Verify(ops []history.Op) *history.Violation {
	byKey := map[string][]history.Op{}
	for _, op := range ops {
		if op.Outcome == history.OK && op.Reply.Kind == client.KindError && client.Error(op.Reply.Text).Code() != w.Refusal {
			return history.Violated("a command got an error that it never should", op)
		}
		byKey[keyOf(op)] = append(byKey[keyOf(op)], op)
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		if violation := w.Check(byKey[key]); violation != nil {
			violation.Reason = fmt.Sprintf("%s: %s", key, violation.Reason)
			return violation
		}
	}
	return nil
}

// keyOf returns the first argument in braces, which is how Session names keys.
// Keys that belong together share that part.
func keyOf(op history.Op) string {
	for _, arg := range op.Args {
		if key := keyPattern.FindString(arg); key != "" {
			return key
		}
	}
	return op.Name()
}

func command(args ...string) []string { return args }

// number reads an integer reply, or a string that holds one. Nil is zero.
func number(reply client.Value) int64 {
	if reply.Kind == client.KindInt {
		return reply.Int
	}
	return parse(reply.Text)
}

func parse(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64) // what is no number is zero, and fails the checks as such
	return n
}

func texts(reply client.Value) []string {
	var texts []string
	for _, item := range reply.Items {
		texts = append(texts, item.Text)
	}
	return texts
}

// item returns an element of a reply, or the zero Value if it has too few.
func item(reply client.Value, i int) client.Value {
	if i < len(reply.Items) {
		return reply.Items[i]
	}
	return client.Value{}
}
