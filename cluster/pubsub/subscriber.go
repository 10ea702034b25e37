package pubsub

import (
	"errors"

	"holdfast/cluster/api"
	"holdfast/core"
	"holdfast/core/topics"
)

// A subscriber's fields are under its hub's lock.
type subscriber struct {
	hub    *Hub
	serial uint64
	inbox  api.Inbox

	held        int           // subscriptions, as last confirmed
	unconfirmed int           // names of the change under way
	settled     chan struct{} // closed when that change ends; nil if there is none
	gone        bool          // lost or closed
}

func (s *subscriber) Subscribe(kind api.TopicKind, names []string) error {
	return s.change(kind, names, true)
}

func (s *subscriber) Unsubscribe(kind api.TopicKind, names []string) error {
	return s.change(kind, names, false)
}

func (s *subscriber) change(kind api.TopicKind, names []string, subscribed bool) error {
	if len(names) == 0 {
		return nil
	}
	h, settled := s.hub, make(chan struct{})
	h.mu.Lock()
	if s.gone {
		h.mu.Unlock()
		return api.ErrUncertain
	}
	h.active[s.serial], s.unconfirmed, s.settled = s, len(names), settled
	h.mu.Unlock()

	err := h.write(core.SetSubscribed(s.serial, topics.Kind(kind), names, subscribed))
	if err == nil {
		<-settled // the leader's answer may be ahead of this node's replica
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case s.gone:
		h.depart(s.serial) // again, since the first report may have overtaken the change
		if err == nil {
			err = api.ErrUncertain
		}
	case errors.Is(err, api.ErrUncertain):
		s.lose()
	default:
		s.settle()
	}
	return err
}

// settle ends the change under way, if there is one.
func (s *subscriber) settle() {
	if s.settled != nil {
		close(s.settled)
		s.settled = nil
	}
	if s.held == 0 {
		delete(s.hub.active, s.serial)
	}
}

func (s *subscriber) lose() {
	s.end()
	s.inbox.Lost()
}

func (s *subscriber) Close() {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	s.end()
}

func (s *subscriber) end() {
	if s.hub.active[s.serial] != nil {
		s.hub.depart(s.serial)
	}
	s.gone, s.held = true, 0
	s.settle()
}
