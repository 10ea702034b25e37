package server

import (
	"maps"
	"slices"
	"sync"

	"holdfast/cluster/api"
	"holdfast/core/reply"
)

const topicKinds = 3

// topicPrefixes starts the names of each kind's commands and pushes.
var topicPrefixes = [topicKinds]string{api.Channel: "", api.Pattern: "p", api.Shard: "s"}

// An inbox turns what the cluster tells a subscriber into pushes. Its record of
// the subscriptions changes only with their confirmations, so the counts in
// those are right whatever is under way.
type inbox struct {
	pushes *pushQueue

	mu     sync.Mutex
	topics [topicKinds]map[string]struct{}
	closed bool
}

// Changed implements api.Inbox.
func (in *inbox) Changed(kind api.TopicKind, name string, subscribed bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.topics[kind] == nil {
		in.topics[kind] = map[string]struct{}{}
	}
	if subscribed {
		in.topics[kind][name] = struct{}{}
	} else {
		delete(in.topics[kind], name)
	}
	in.confirm(confirmation{kind: kind, name: name, subscribed: subscribed})
}

// confirmNothing answers a client that leaves all topics of a kind, and had none.
func (in *inbox) confirmNothing(kind api.TopicKind) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.confirm(confirmation{kind: kind, nameless: true})
}

func (in *inbox) confirm(c confirmation) {
	c.count = len(in.topics[api.Channel]) + len(in.topics[api.Pattern])
	if c.kind == api.Shard {
		c.count = len(in.topics[api.Shard])
	}
	if !in.closed {
		in.pushes.add(c)
	}
}

// Deliver implements api.Inbox.
func (in *inbox) Deliver(m api.Message) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.closed {
		in.pushes.add(message(m))
	}
}

// Lost implements api.Inbox.
func (in *inbox) Lost() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.closed {
		in.closed = true
		in.pushes.socket.kill()
	}
}

func (in *inbox) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.closed = true
}

func (in *inbox) names(kind api.TopicKind) []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Sorted(maps.Keys(in.topics[kind]))
}

func (in *inbox) counts() (counts topicCounts) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for kind, names := range in.topics {
		counts[kind] = len(names)
	}
	return counts
}

// topicCounts has a client's number of subscriptions of each kind.
type topicCounts [topicKinds]int

func (t topicCounts) any() bool { return t != topicCounts{} }

type confirmation struct {
	kind                 api.TopicKind
	name                 string
	nameless, subscribed bool
	count                int
}

func (c confirmation) textBytes() int { return len(c.name) }

func (c confirmation) write(w *reply.Writer) {
	verb := "unsubscribe"
	if c.subscribed {
		verb = "subscribe"
	}
	w.Array(3)
	w.BulkString(topicPrefixes[c.kind] + verb)
	if c.nameless {
		w.Null()
	} else {
		w.BulkString(c.name)
	}
	w.Int(int64(c.count))
}

type message api.Message

func (m message) textBytes() int { return len(m.Pattern) + len(m.Channel) + len(m.Payload) }

func (m message) write(w *reply.Writer) {
	header, items := w.Open(reply.Array), 3
	w.BulkString(topicPrefixes[m.Kind] + "message")
	if m.Kind == api.Pattern {
		w.BulkString(m.Pattern)
		items++
	}
	w.BulkString(m.Channel)
	w.BulkString(m.Payload)
	w.SetLen(header, items)
}
