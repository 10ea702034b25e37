package store

import (
	"strconv"

	"holdfast/core/topics"
	"holdfast/core/value"
)

// An EventClass is a kind of keyspace event, or a set of kinds.
type EventClass uint16

// The classes, as in Redis's notify-keyspace-events.
const (
	GenericEvent EventClass = 1 << iota
	StringEvent
	ListEvent
	SetEvent
	HashEvent
	SortedSetEvent
	ExpiredEvent
	EvictedEvent // no key is ever evicted
	StreamEvent
	ModuleEvent // there are no modules
	NewKeyEvent

	// These two say on which channels the events are published.
	OnKeyspace
	OnKeyevent

	allEventClasses = 1<<iota - 1
)

// Notifying returns which events are published, and on which channels.
func (v *View) Notifying() EventClass { return v.store.notifying }

// SetNotifying changes what Notifying returns.
func (tx *Tx) SetNotifying(classes EventClass) { tx.store.notifying = classes }

// Notify reports what a command has just done to a key, under Redis's name for it.
// The store itself reports "new", "expired", and "del" for a collection left empty.
func (tx *Tx) Notify(class EventClass, event, key string) { tx.NotifyIn(tx.db, class, event, key) }

// NotifyIn is Notify for a key of any database.
func (tx *Tx) NotifyIn(db int, class EventClass, event, key string) {
	if tx.store.notifying == 0 {
		return
	}
	// Open collections are entered only later, but their own events belong here:
	// "del" once the command has turned to another key, "new" before its first event.
	for i := range tx.edits {
		if e := &tx.edits[i]; e.notified && e.name != key {
			tx.announce(e)
		}
	}
	for i := range tx.edits {
		if e := &tx.edits[i]; db == tx.db && e.name == key {
			if e.notified = true; e.before.value == nil {
				tx.announce(e)
			}
		}
	}
	tx.store.notify(db, class, event, key)
}

// announce reports, once, that an edit has made a key or emptied it.
func (tx *Tx) announce(e *edit) {
	existed, exists := e.before.value != nil, !value.Vanishes(e.collection)
	if e.announced || existed == exists || !e.collection.Changed() {
		return
	}
	e.announced = true
	if exists {
		tx.store.announceIfNew(tx.db, e.name)
	} else {
		tx.store.notify(tx.db, GenericEvent, "del", e.name)
	}
}

// announceIfNew precedes the writing of a key, which may replace one that has expired.
func (s *Store) announceIfNew(db int, name string) {
	if s.notifying&(NewKeyEvent|ExpiredEvent) == 0 {
		return
	}
	if k, stored := s.dbs[db].find(name); !stored || k.deadline.passed(s.now) {
		s.discard(db, name)
		s.notify(db, NewKeyEvent, "new", name)
	}
}

func (s *Store) notify(db int, class EventClass, event, key string) {
	if s.notifying&class == 0 || s.topics.Empty() {
		return
	}
	if s.notifying&OnKeyspace != 0 {
		s.publish(topics.Channel, "__keyspace@"+strconv.Itoa(db)+"__:"+key, event)
	}
	if s.notifying&OnKeyevent != 0 {
		s.publish(topics.Channel, "__keyevent@"+strconv.Itoa(db)+"__:"+event, key)
	}
}
