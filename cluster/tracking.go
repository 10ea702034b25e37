package cluster

import "holdfast/cluster/api"

// Track starts to tell a client's cache of changes, made through any node.
func (n *Node) Track(cache api.Cache, options api.TrackingOptions) (api.Tracker, error) {
	return n.hub.Track(cache, options)
}

// TrackingStats counts what this node's clients track.
func (n *Node) TrackingStats() api.TrackingStats { return n.hub.TrackingStats() }
