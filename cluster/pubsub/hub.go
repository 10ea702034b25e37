// Package pubsub is a node's end of the cluster's subscriptions: it sends its
// clients' changes to the log, and hands what its own replica brings to their
// inboxes. It knows nothing of Raft or the network.
package pubsub

import (
	"errors"
	"sync"
	"time"

	"holdfast/cluster/api"
	"holdfast/cluster/tracking"
	"holdfast/core"
	"holdfast/core/reply"
	"holdfast/core/topics"
	"holdfast/core/wire"
)

// retryPause is the time between attempts to log that clients have gone.
const retryPause = 50 * time.Millisecond

// A Hub has the subscribers of one life of a node.
type Hub struct {
	execute func(api.Request) (api.Result, error)
	closed  chan struct{}
	reports sync.WaitGroup
	caches  tracking.Table

	mu        sync.Mutex
	serial    uint64                 // of the latest subscriber
	active    map[uint64]*subscriber // those that have subscriptions, or are changing them
	departed  []uint64               // whose subscriptions are yet to be removed
	reporting bool
}

// New returns a Hub that sends its writes through execute.
func New(execute func(api.Request) (api.Result, error)) *Hub {
	return &Hub{execute: execute, closed: make(chan struct{}), active: map[uint64]*subscriber{}}
}

// NewSubscriber returns a subscriber without subscriptions, which costs nothing so far.
func (h *Hub) NewSubscriber(inbox api.Inbox) api.Subscriber {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.serial++
	return &subscriber{hub: h, serial: h.serial, inbox: inbox}
}

// Hear takes the notices for this life of the node, in log order.
func (h *Hub) Hear(notice topics.Notice) {
	if notice.News == topics.KeyChanged || notice.News == topics.AllChanged {
		h.hearChange(notice)
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.active[notice.To.Serial]
	if s == nil {
		return
	}
	switch kind := api.TopicKind(notice.Kind); notice.News {
	case topics.Published:
		message := api.Message{Kind: kind, Channel: notice.Channel, Payload: notice.Payload}
		if kind == api.Pattern {
			message.Pattern = notice.Topic
		}
		s.inbox.Deliver(message)
	case topics.Subscribed, topics.Unsubscribed:
		s.inbox.Changed(kind, notice.Topic, notice.News == topics.Subscribed)
		s.held = notice.Held
		if s.unconfirmed--; s.unconfirmed == 0 {
			s.settle()
		}
	case topics.Dropped:
		s.lose()
	}
}

// LoseAll tells every client that has subscriptions that it may miss messages, and ends them.
func (h *Hub) LoseAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.active {
		s.lose()
	}
}

// Close waits for the Hub's own writes, so execute must no longer block.
func (h *Hub) Close() {
	h.mu.Lock()
	if !h.isClosed() {
		close(h.closed)
	}
	h.mu.Unlock()
	h.reports.Wait()
}

func (h *Hub) isClosed() bool {
	select {
	case <-h.closed:
		return true
	default:
		return false
	}
}

func (h *Hub) write(cmd wire.Command) error {
	result, err := h.execute(api.Request{Commands: wire.AppendCommand(nil, cmd), Write: true})
	replies := wire.NewReader(result.Replies)
	if answer := reply.Next(&replies); answer.Kind == reply.Error {
		return errors.New(string(answer.Text))
	}
	return err
}

func (h *Hub) depart(serial uint64) {
	h.departed = append(h.departed, serial)
	if !h.reporting && !h.isClosed() {
		h.reporting = true
		h.reports.Go(h.reportDepartures)
	}
}

func (h *Hub) reportDepartures() {
	for reported := 0; !h.isClosed(); {
		h.mu.Lock()
		h.departed = h.departed[reported:]
		serials := h.departed
		h.reporting = len(serials) > 0
		h.mu.Unlock()
		if reported = len(serials); reported == 0 {
			return
		}
		if h.write(core.RemoveSubscribers(serials)) != nil {
			reported = 0
			time.Sleep(retryPause)
		}
	}
}
