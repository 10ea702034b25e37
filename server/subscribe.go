package server

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"holdfast/cluster/api"
	"holdfast/core/command"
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

func subscribeTo(kind api.TopicKind) handler {
	return func(c *conn, args [][]byte) error {
		c.batchTopics(args[1:], func(names []string) error {
			if c.subscriber == nil {
				c.subscriber = c.newSubscriber()
			}
			return c.subscriber.Subscribe(kind, names)
		})
		return nil
	}
}

func unsubscribeFrom(kind api.TopicKind) handler {
	return func(c *conn, args [][]byte) error {
		c.batchTopics(args[1:], func(names []string) error {
			if len(names) == 0 {
				names = c.inbox.names(kind)
			}
			switch {
			case len(names) == 0:
				c.inbox.confirmNothing(kind)
			case c.subscriber != nil:
				return c.subscriber.Unsubscribe(kind, names)
			default:
				for _, name := range names {
					c.inbox.Changed(kind, name, false)
				}
			}
			return nil
		})
		return nil
	}
}

// changeTopics runs a command that is answered by pushes. They come after the
// replies so far, and have been sent when it returns.
func (c *conn) changeTopics(change func() error) error {
	if c.inbox == nil {
		c.inbox = &inbox{pushes: c.pushQueue()}
	}
	if c.write(); c.err != nil {
		return nil
	}
	c.socket.startReadAhead() // shows whether more changes follow, for which the precedence is kept
	err := change()
	c.profile.change(func(l *labels) { l.topics = c.inbox.counts() })
	c.write()
	return err
}

// leaveTopics ends all subscriptions, without confirming any.
func (c *conn) leaveTopics() {
	if c.inbox != nil {
		c.inbox.close()
	}
	if c.subscriber != nil {
		c.subscriber.Close()
	}
	c.inbox, c.subscriber = nil, nil
	c.profile.inbox.Store(nil)
	c.profile.change(func(l *labels) { l.topics = topicCounts{} })
}

// checkSubscriberMay refuses, to a subscriber that speaks RESP2, the commands
// whose replies it could not tell from messages.
func checkSubscriberMay(info *command.Info) error {
	switch info.Name {
	case "subscribe", "psubscribe", "ssubscribe", "unsubscribe", "punsubscribe", "sunsubscribe", "ping", "quit", "reset":
		return nil
	}
	return fmt.Errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context", info.Name)
}

func texts(args [][]byte) []string {
	all := make([]string, len(args))
	for i, arg := range args {
		all[i] = string(arg)
	}
	return all
}
