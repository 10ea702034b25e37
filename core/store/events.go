package store

import "strings"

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

// An Event is something that happened to a key.
type Event struct {
	DB        int
	Name, Key string
}

// Notify reports what a command did to a key, under Redis's name for it. The
// store itself reports "new", "expired", and "del" for a collection left empty.
func (tx *Tx) Notify(class EventClass, event, key string) { tx.NotifyIn(tx.db, class, event, key) }

// NotifyIn is Notify for a key of any database.
func (tx *Tx) NotifyIn(db int, class EventClass, event, key string) {
	tx.store.notify(db, class, event, key)
}

func (s *Store) notify(db int, class EventClass, event, key string) {
	if s.notifying&class != 0 {
		s.events = append(s.events, Event{db, event, strings.Clone(key)})
	}
}
