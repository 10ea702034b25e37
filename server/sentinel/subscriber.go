package sentinel

import (
	"time"

	"holdfast/cluster/api"
	"holdfast/core/glob"
)

// A subscriber hears this Sentinel's events, and nothing of what the cluster's
// clients publish. It is under its Sentinel's mu.
type subscriber struct {
	sentinel *Sentinel
	inbox    api.Inbox
	topics   map[topic]struct{} // only those that an event can match
}

type topic struct {
	kind api.TopicKind
	name string
}

// NewSubscriber returns a subscriber to the events from now on.
func (s *Sentinel) NewSubscriber(inbox api.Inbox) api.Subscriber {
	s.look() // a change that nobody has looked at yet is not news to this one
	sub := &subscriber{sentinel: s, inbox: inbox, topics: map[topic]struct{}{}}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscribers[sub] = struct{}{}
	if !s.watching {
		s.watching = true
		go s.watch()
	}
	return sub
}

func (s *Sentinel) watch() {
	for s.keepWatching() {
		select {
		case <-time.After(watchInterval):
			s.look()
		case <-s.ctx.Done():
			return
		}
	}
}

func (s *Sentinel) keepWatching() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watching = len(s.subscribers) > 0
	return s.watching
}

func (s *Sentinel) announceSwitch(payload string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for sub := range s.subscribers {
		for t := range sub.topics {
			message := api.Message{Kind: t.kind, Channel: switchChannel, Payload: payload}
			if t.kind == api.Pattern {
				message.Pattern = t.name
			}
			sub.inbox.Deliver(message)
		}
	}
}

func (s *Sentinel) loseSubscribers() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for sub := range s.subscribers {
		sub.inbox.Lost()
	}
	clear(s.subscribers)
}

func (sub *subscriber) Subscribe(kind api.TopicKind, names []string) error {
	for _, name := range names {
		matches := name == switchChannel || kind == api.Pattern && glob.Match(name, switchChannel)
		sub.change(topic{kind, name}, true, matches)
	}
	return nil
}

func (sub *subscriber) Unsubscribe(kind api.TopicKind, names []string) error {
	for _, name := range names {
		sub.change(topic{kind, name}, false, false)
	}
	return nil
}

func (sub *subscriber) change(t topic, subscribed, hears bool) {
	sub.sentinel.mu.Lock()
	defer sub.sentinel.mu.Unlock()
	if hears {
		sub.topics[t] = struct{}{}
	} else {
		delete(sub.topics, t)
	}
	sub.inbox.Changed(t.kind, t.name, subscribed)
}

func (sub *subscriber) Close() {
	sub.sentinel.mu.Lock()
	defer sub.sentinel.mu.Unlock()
	delete(sub.sentinel.subscribers, sub)
}
