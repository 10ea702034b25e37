package cluster

import "holdfast/cluster/api"

// NewSubscriber returns the means by which one client subscribes.
func (n *Node) NewSubscriber(inbox api.Inbox) api.Subscriber { return n.hub.NewSubscriber(inbox) }

// Track starts to tell a client's cache of changes, made through any node.
func (n *Node) Track(cache api.Cache, options api.TrackingOptions) (api.Tracker, error) {
	return n.hub.Track(cache, options)
}

// TrackingStats counts what this node's clients track.
func (n *Node) TrackingStats() api.TrackingStats { return n.hub.TrackingStats() }
