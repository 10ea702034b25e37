package store

import (
	"slices"
	"strings"

	"holdfast/core/glob"
	"holdfast/core/piecewise"
	"holdfast/core/topics"
)

// Matching a pattern can take its length times the channel's. For each message,
// every pattern gets freeStepsPerByte for each byte of the two, and beyond those all messages of a log entry
// share spareMatchSteps.
const (
	freeStepsPerByte = 16
	spareMatchSteps  = 1 << 26
)

// OnNotice names who hears what the changes have for subscribers.
func (s *Store) OnNotice(hear func(topics.Notice)) { s.hear = hear }

func (s *Store) tell(notice topics.Notice) {
	if s.hear != nil {
		s.hear(notice)
	}
}

// Topics returns the subscriptions, for looking only.
func (v *View) Topics() *topics.Table { return &v.store.topics }

// HasSubscribers reports whether an origin has any.
func (s *Store) HasSubscribers(origin string) bool {
	_, found := s.topics.FirstOf(origin)
	return found
}

// SetSubscribed begins or ends a subscription, and confirms that.
func (s *Store) SetSubscribed(who topics.Subscriber, kind topics.Kind, name string, subscribed bool) {
	if kind == topics.Changes {
		name = who.Origin
	}
	news := topics.Unsubscribed
	if subscribed {
		news = topics.Subscribed
		s.topics.Add(s.epoch, who, kind, name)
	} else {
		s.topics.Remove(s.epoch, who, kind, name)
	}
	s.tell(topics.Notice{To: who, News: news, Kind: kind, Topic: strings.Clone(name), Held: s.topics.Held(who)})
}

// RemoveSubscriber ends the subscriptions of a client that has gone.
func (s *Store) RemoveSubscriber(who topics.Subscriber) { s.topics.RemoveAll(s.epoch, who) }

// DropSubscribers ends the subscriptions of all of an origin's clients, and tells them.
func (s *Store) DropSubscribers(origin string) {
	for who, found := s.topics.FirstOf(origin); found; who, found = s.topics.FirstOf(origin) {
		s.drop(who)
	}
}

func (s *Store) drop(who topics.Subscriber) {
	if s.topics.RemoveAll(s.epoch, who) {
		s.tell(topics.Notice{To: who, News: topics.Dropped})
	}
}

// Publish sends a message to a Channel, and the patterns that match it, or to a
// Shard. It returns how many subscriptions got it.
//
// The subscribers of a pattern that is too costly to match are dropped: they
// may be missing a message, and the publisher is not to blame.
func (tx *Tx) Publish(kind topics.Kind, channel, payload string) (receivers int) {
	return tx.store.publish(kind, channel, payload)
}

func (s *Store) publish(kind topics.Kind, channel, payload string) (receivers int) {
	send := func(kind topics.Kind, topic topics.Topic) {
		if receivers == 0 && topic.Len() > 0 {
			channel, payload = strings.Clone(channel), piecewise.Clone(payload)
		}
		for who := range topic.Subscribers() {
			s.tell(topics.Notice{To: who, News: topics.Published, Kind: kind, Topic: topic.Name(), Channel: channel, Payload: payload})
		}
		receivers += topic.Len()
	}
	send(kind, s.topics.Find(kind, channel))
	if kind == topics.Shard {
		return receivers
	}
	var tooCostly []topics.Subscriber
	spare := spareMatchSteps - s.spareStepsTaken
	for pattern := range s.topics.All(topics.Pattern) {
		steps := freeStepsPerByte*(len(pattern.Name())+len(channel)+1) + spare
		if glob.MatchWithin(pattern.Name(), channel, &steps) {
			send(topics.Pattern, pattern)
		} else if steps < 0 {
			tooCostly = slices.AppendSeq(tooCostly, pattern.Subscribers())
		}
		spare = max(min(spare, steps), 0)
	}
	s.spareStepsTaken = spareMatchSteps - spare
	for _, who := range tooCostly {
		s.drop(who)
	}
	return receivers
}
