// Package topics holds the subscriptions of the whole cluster, by topic and by
// subscriber. A copy of a [Table] is a snapshot, under the rules of package tree.
package topics

import (
	"iter"
	"math"
	"strings"

	"holdfast/core/record"
	"holdfast/core/tree"
)

// subscriptionBytes is accounted beyond the topic's name.
const subscriptionBytes = 160

// Kind says what the name of a topic is. The values are stored.
type Kind byte

// The kinds.
const (
	Channel Kind = 0
	Pattern Kind = 1
	Shard   Kind = 2
	Changes Kind = 3 // of all keys, for client-side caching; the name is the subscriber's origin

	kinds = 4
)

// Valid reports whether k is one of the kinds.
func (k Kind) Valid() bool { return k < kinds }

// A Subscriber is one client of one node.
type Subscriber struct {
	Origin string
	Serial uint64 // below math.MaxUint64
}

// Name implements tree.Named.
func (s Subscriber) Name() string { return s.Origin }

// A Topic is a name that has subscribers.
type Topic struct {
	name        string
	subscribers tree.Sorted[Subscriber] // the serial is the prefix
}

// Name implements tree.Named.
func (t Topic) Name() string { return t.name }

// Len returns the number of subscribers.
func (t Topic) Len() int { return t.subscribers.Len() }

// Subscribers yields them all.
func (t Topic) Subscribers() iter.Seq[Subscriber] { return t.subscribers.All() }

// A subscription is a topic as its subscriber's node lists it.
type subscription struct {
	serial uint64
	topic  string // the kind's byte, then the name
}

func (s subscription) Name() string { return s.topic }

func (s subscription) split() (Kind, string) { return Kind(s.topic[0]), s.topic[1:] }

func join(kind Kind, name string) string { return string([]byte{byte(kind)}) + name }

// A node has the subscriptions of one origin.
type node struct {
	origin        string
	subscriptions tree.Sorted[subscription] // the serial is the prefix
}

func (n node) Name() string { return n.origin }

// ranks returns where a subscriber's subscriptions lie.
func (n node) ranks(serial uint64) (from, to int) {
	return n.subscriptions.CountBelow(serial), n.subscriptions.CountBelow(serial + 1)
}

// A Table holds the subscriptions. The zero value is empty.
type Table struct {
	topics [kinds]tree.Sorted[Topic]
	nodes  tree.Sorted[node] // by name alone
	bytes  int64
}

// Bytes returns the accounted size.
func (t *Table) Bytes() int64 { return t.bytes }

// Empty reports that nobody subscribes to anything.
func (t *Table) Empty() bool { return t.nodes.Len() == 0 }

// Find returns a topic, which is empty if nobody subscribes to it.
func (t *Table) Find(kind Kind, name string) Topic {
	topic, _, _ := t.topics[kind].Find(tree.Hash(name), name)
	return topic
}

// Count returns how many topics of a kind have subscribers.
func (t *Table) Count(kind Kind) int { return t.topics[kind].Len() }

// All yields the topics of a kind.
func (t *Table) All(kind Kind) iter.Seq[Topic] { return t.topics[kind].All() }

func (t *Table) node(origin string) node {
	n, _, _ := t.nodes.Find(0, origin)
	return n
}

// Held returns how many subscriptions a subscriber has.
func (t *Table) Held(who Subscriber) int {
	from, to := t.node(who.Origin).ranks(who.Serial)
	return to - from
}

// FirstOf returns one of an origin's subscribers, if it has any.
func (t *Table) FirstOf(origin string) (who Subscriber, found bool) {
	n := t.node(origin)
	serial, found := n.subscriptions.FirstPrefix()
	return Subscriber{n.origin, serial}, found
}

// Add subscribes, and reports whether that is new. The strings may be borrowed.
func (t *Table) Add(epoch tree.Epoch, who Subscriber, kind Kind, name string) bool {
	n, sub := t.node(who.Origin), subscription{who.Serial, join(kind, name)}
	_, rank, found := n.subscriptions.Find(sub.serial, sub.topic)
	if found {
		return false
	}
	if n.subscriptions.Len() == 0 {
		n.origin = strings.Clone(who.Origin)
	}
	n.subscriptions.Insert(epoch, rank, sub.serial, sub)
	t.nodes.Put(epoch, 0, n)

	topic := t.Find(kind, name)
	_, topic.name = sub.split()
	topic.subscribers.Put(epoch, who.Serial, Subscriber{n.origin, who.Serial})
	t.topics[kind].Put(epoch, tree.Hash(name), topic)
	t.bytes += subscriptionBytes + int64(len(name))
	return true
}

// Remove ends a subscription, if there is one.
func (t *Table) Remove(epoch tree.Epoch, who Subscriber, kind Kind, name string) {
	n := t.node(who.Origin)
	if _, found := n.subscriptions.Remove(epoch, who.Serial, join(kind, name)); !found {
		return
	}
	putOrRemove(epoch, &t.nodes, 0, n, n.subscriptions.Len())

	topic := t.Find(kind, name)
	topic.subscribers.Remove(epoch, who.Serial, who.Origin)
	putOrRemove(epoch, &t.topics[kind], tree.Hash(name), topic, topic.Len())
	t.bytes -= subscriptionBytes + int64(len(name))
}

func putOrRemove[T tree.Named](epoch tree.Epoch, in *tree.Sorted[T], prefix uint64, item T, length int) {
	if length > 0 {
		in.Put(epoch, prefix, item)
	} else {
		in.Remove(epoch, prefix, item.Name())
	}
}

// RemoveAll ends all of a subscriber's subscriptions, and reports whether it had any.
func (t *Table) RemoveAll(epoch tree.Epoch, who Subscriber) bool {
	from, to := t.node(who.Origin).ranks(who.Serial)
	for range to - from {
		n := t.node(who.Origin)
		kind, name := n.subscriptions.At(from).split()
		t.Remove(epoch, who, kind, name)
	}
	return to > from
}

// Encode writes the subscriptions, node by node.
func (t *Table) Encode(out *record.Writer) {
	out.Count(t.nodes.Len())
	for n := range t.nodes.All() {
		out.String(n.origin)
		out.Count(n.subscriptions.Len())
		for sub := range n.subscriptions.All() {
			out.Uint(sub.serial)
			out.String(sub.topic)
		}
	}
}

// Decode adds the subscriptions that Encode wrote.
func (t *Table) Decode(epoch tree.Epoch, in *record.Reader) {
	var scratch []byte
	in.Each(func() {
		origin := in.Text()
		in.Each(func() {
			sub := subscription{in.Uint(), in.Borrow(&scratch)}
			if in.Require(sub.serial < math.MaxUint64 && sub.topic != "" && Kind(sub.topic[0]).Valid()) {
				kind, name := sub.split()
				in.Require(t.Add(epoch, Subscriber{origin, sub.serial}, kind, name))
			}
		})
	})
}
