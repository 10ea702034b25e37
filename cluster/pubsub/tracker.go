package pubsub

import (
	"errors"

	"holdfast/cluster/api"
	"holdfast/cluster/tracking"
	"holdfast/core/topics"
)

// A tracker is a subscriber to the changes of keys. So those reach a follower as
// promptly as messages do, and a gap in them is noticed as surely.
type tracker struct {
	*tracking.Client // nil until the log has confirmed it; set under the hub's lock

	subscriber *subscriber
	cache      api.Cache
	options    api.TrackingOptions
}

// Track returns once the cache is told of every later change. An error's text is the reply.
func (h *Hub) Track(cache api.Cache, options api.TrackingOptions) (api.Tracker, error) {
	t := &tracker{cache: cache, options: options}
	t.subscriber = h.NewSubscriber(t).(*subscriber)
	switch err := t.subscriber.Subscribe(api.TopicKind(topics.Changes), []string{""}); {
	case errors.Is(err, api.ErrUncertain): // the subscriber is lost, so it is certain after all
		return nil, api.ErrTryAgain
	case err != nil:
		return nil, err
	}
	return t, nil
}

// TrackingStats returns the present counts.
func (h *Hub) TrackingStats() api.TrackingStats { return h.caches.Stats() }

// hearChange takes a notice of the kind topics.Changes that is no confirmation.
func (h *Hub) hearChange(notice topics.Notice) {
	if notice.News == topics.AllChanged {
		h.caches.AllChanged(notice.Version)
	} else {
		h.caches.Changed(notice.Key, notice.Version, notice.To.Serial)
	}
}

// Changed implements api.Inbox.
func (t *tracker) Changed(api.TopicKind, string, bool) {
	t.Client = t.subscriber.hub.caches.Add(t.subscriber.serial, t.cache, t.options)
}

// Deliver implements api.Inbox. Changes come once for the node, not for each subscriber.
func (t *tracker) Deliver(api.Message) {}

// Lost implements api.Inbox.
func (t *tracker) Lost() {
	if t.Client != nil {
		t.Remove()
		t.cache.Lost()
	}
}

func (t *tracker) Close() {
	t.subscriber.Close()
	t.Remove()
}
