package value

import (
	"iter"
	"math"
	"strings"

	"holdfast/core/tree"
)

// Accounted sizes, beyond the bytes of names.
const (
	groupBytes    = 96
	consumerBytes = 64
	deliveryBytes = 96
)

// UnknownCount stands for a number of entries that deletions have made unknowable.
const UnknownCount = -1

// NeverActive is the ActiveMs of a consumer that has been given nothing.
const NeverActive = math.MinInt64

// A Position is how far a group has read.
type Position struct {
	LastID      StreamID
	EntriesRead int64 // or UnknownCount
}

// A Delivery is an entry that a consumer has not acknowledged. The entry may be gone.
type Delivery struct {
	idKey
	Consumer string
	AtMs     int64 // elapsed time
	Count    int64
}

// A Consumer is a member of a group.
type Consumer struct {
	name             string
	pending          tree.Sorted[idKey]
	SeenMs, ActiveMs int64 // elapsed time
}

// Name returns the consumer's name.
func (c Consumer) Name() string { return c.name }

// PendingCount returns the number of its deliveries.
func (c Consumer) PendingCount() int { return c.pending.Len() }

// A Group hands each entry of a stream to one of its consumers.
type Group struct {
	Position
	name      string
	pending   tree.Sorted[Delivery]
	consumers tree.Sorted[Consumer] // by name alone
	bytes     int
}

// Name returns the group's name.
func (g Group) Name() string { return g.name }

// ConsumerCount returns the number of consumers.
func (g Group) ConsumerCount() int { return g.consumers.Len() }

// Consumers yields the consumers by name.
func (g Group) Consumers() iter.Seq[Consumer] { return g.consumers.All() }

// Consumer returns a consumer. A missing one has no deliveries.
func (g Group) Consumer(name string) (c Consumer, found bool) {
	c, _, found = g.consumers.Find(0, name)
	return c, found
}

// PendingCount returns the number of deliveries.
func (g Group) PendingCount() int { return g.pending.Len() }

// PendingAt returns the delivery of that rank.
func (g Group) PendingAt(rank int) Delivery { return g.pending.At(rank) }

// Delivery returns the delivery of an entry.
func (g Group) Delivery(id StreamID) (d Delivery, found bool) {
	d, _, found = findID(&g.pending, id)
	return d, found
}

// Pending yields the deliveries from first to last, both included.
func (g Group) Pending(first, last StreamID) iter.Seq[Delivery] {
	from, to := ranksBetween(&g.pending, first, last)
	return g.pending.Range(from, to, false)
}

// PendingOf is Pending for one consumer.
func (g Group) PendingOf(c Consumer, first, last StreamID) iter.Seq[Delivery] {
	return func(yield func(Delivery) bool) {
		from, to := ranksBetween(&c.pending, first, last)
		for key := range c.pending.Range(from, to, false) {
			if d, _ := g.Delivery(key.ID()); !yield(d) {
				return
			}
		}
	}
}

// GroupCount returns the number of groups.
func (s *StreamView) GroupCount() int { return s.groups.Len() }

// Groups yields the groups by name.
func (s *StreamView) Groups() iter.Seq[Group] { return s.groups.All() }

// Group returns a group, which is valid until the stream changes.
func (s *StreamView) Group(name string) (g Group, found bool) {
	g, _, found = s.groups.Find(0, name)
	return g, found
}

// Lag returns how many entries a group at p has yet to read, if that can be told.
func (s *StreamView) Lag(p Position) (lag int64, known bool) {
	read := p.EntriesRead
	if s.history.Added == 0 || read == UnknownCount || s.hasGapFrom(p.LastID) {
		read = s.addedUpTo(p.LastID)
	}
	return s.history.Added - read, read != UnknownCount
}

// Advanced returns the position of a group at p once it has read its next entry.
func (s *StreamView) Advanced(p Position, next StreamID) Position {
	if p.EntriesRead == UnknownCount || s.hasGapFrom(next) {
		return Position{next, s.addedUpTo(next)}
	}
	return Position{next, p.EntriesRead + 1}
}

// hasGapFrom reports whether an entry was deleted that is neither before id nor before the first.
func (s *StreamView) hasGapFrom(id StreamID) bool {
	deleted := s.history.MaxDeletedID
	return s.Len() > 0 && !deleted.Before(id) && !deleted.Before(s.FirstID())
}

// addedUpTo returns how many entries were ever added up to id, in the cases where Redis tells.
func (s *StreamView) addedUpTo(id StreamID) int64 {
	h, first := s.history, s.FirstID()
	switch {
	case h.Added == 0, id == h.LastID, s.Len() == 0 && id.Before(h.LastID):
		return h.Added
	case h.LastID.Before(id), first.Before(id), s.hasGapFrom(first):
		return UnknownCount
	case id == first:
		return h.Added - int64(s.Len()) + 1
	default:
		return h.Added - int64(s.Len())
	}
}

// AddGroup makes a group, unless there is one of that name.
func (s *Stream) AddGroup(name string, p Position) (added bool) {
	_, rank, found := s.groups.Find(0, name)
	if !found {
		g := Group{Position: p, name: strings.Clone(name), bytes: groupBytes + len(name)}
		s.groups.Insert(s.epoch, rank, 0, g)
		s.change(onNobody, g.bytes)
	}
	return !found
}

// RemoveGroup deletes a group, and reports whether it was there.
func (s *Stream) RemoveGroup(name string) bool {
	g, found := s.groups.Remove(s.epoch, 0, name)
	if found {
		s.change(OnReaders, -g.bytes)
	}
	return found
}

// A GroupEditor changes a group, until another is added, removed or edited.
type GroupEditor struct {
	*Group
	stream *Stream
}

// EditGroup opens a group that exists.
func (s *Stream) EditGroup(name string) GroupEditor {
	_, rank, _ := s.groups.Find(0, name)
	return GroupEditor{s.groups.Edit(s.epoch, rank), s}
}

func (g GroupEditor) change(deltaBytes int) {
	g.bytes += deltaBytes
	g.stream.change(onNobody, deltaBytes)
}

// MoveTo sets the position.
func (g GroupEditor) MoveTo(p Position) {
	if p != g.Position {
		g.Position = p
		g.change(0)
	}
}

// AddConsumer makes a consumer, unless there is one of that name.
func (g GroupEditor) AddConsumer(name string, nowMs int64) (added bool) {
	_, rank, found := g.consumers.Find(0, name)
	if !found {
		g.consumers.Insert(g.stream.epoch, rank, 0, Consumer{name: strings.Clone(name), SeenMs: nowMs, ActiveMs: NeverActive})
		g.change(consumerBytes + len(name))
	}
	return !found
}

// RemoveConsumer deletes a consumer with its deliveries, and returns their number.
func (g GroupEditor) RemoveConsumer(name string) (deliveries int, found bool) {
	c, found := g.consumers.Remove(g.stream.epoch, 0, name)
	if found {
		for key := range c.pending.All() {
			g.pending.Remove(g.stream.epoch, key.ID().Ms, key.Name())
		}
		g.change(-consumerBytes - len(name) - c.PendingCount()*deliveryBytes)
	}
	return c.PendingCount(), found
}

func (g GroupEditor) editConsumer(name string) *Consumer {
	_, rank, _ := g.consumers.Find(0, name)
	return g.consumers.Edit(g.stream.epoch, rank)
}

// See notes that a consumer, which exists, has asked for entries.
func (g GroupEditor) See(consumer string, nowMs int64) {
	g.editConsumer(consumer).SeenMs = nowMs
	g.stream.change(onNobody, 0)
}

// Activate notes that a consumer, which exists, has been given entries.
func (g GroupEditor) Activate(consumer string, nowMs int64) {
	g.editConsumer(consumer).ActiveMs = nowMs
	g.stream.change(onNobody, 0)
}

// Deliver makes an entry pending for a consumer that exists, and for no other.
func (g GroupEditor) Deliver(id StreamID, consumer string, atMs, count int64) {
	g.Acknowledge(id)
	key, c := id.key(), g.editConsumer(consumer)
	c.pending.Put(g.stream.epoch, id.Ms, key)
	g.pending.Put(g.stream.epoch, id.Ms, Delivery{key, c.name, atMs, count})
	g.change(deliveryBytes)
}

// Acknowledge ends a delivery, and reports whether there was one.
func (g GroupEditor) Acknowledge(id StreamID) bool {
	d, found := g.pending.Remove(g.stream.epoch, id.Ms, id.key().Name())
	if found {
		g.editConsumer(d.Consumer).pending.Remove(g.stream.epoch, id.Ms, d.Name())
		g.change(-deliveryBytes)
	}
	return found
}
