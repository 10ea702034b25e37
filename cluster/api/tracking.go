package api

import "holdfast/core/receipt"

// A Cache is a client's copy of some keys. It is called one call at a time, and
// must neither block nor call its Tracker.
type Cache interface {
	Invalidate(key string)
	InvalidateAll()
	// Lost says that changes were or may have been skipped. No call follows it.
	Lost()
}

// TrackingOptions say which changes a Cache is told of.
type TrackingOptions struct {
	Prefixes []string // no two the same; if there are any, every change under them counts, and no key is remembered
	NoLoop   bool     // the client's own changes do not count
}

// A Tracker keeps one client's Cache true. It takes one call at a time.
type Tracker interface {
	// ID goes into the client's commands, as wire.Tracking.Client.
	ID() uint64
	SetOptions(TrackingOptions)
	// Remember has each key that a command read invalidated once: at its next change,
	// or at once if that has come already. So the reply must have been sent.
	Remember(receipt.Receipt)
	// CatchUp returns when the Cache has been told of a command's changes.
	CatchUp(receipt.Receipt)
	// Close says that the client no longer tracks. It does not block.
	Close()
}

// TrackingStats count what a node tracks.
type TrackingStats struct {
	Clients  int
	Keys     int
	Items    int // pairs of a key and a client
	Prefixes int
}
