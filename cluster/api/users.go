package api

import "holdfast/core/acl"

// Users is what a node knows of the cluster's users.
type Users interface {
	// Known returns the latest table that the node has seen. It takes no lock.
	Known() *acl.Table
	// Confirmed reports whether Confirm has ever succeeded. Until then, Known may lack
	// what was changed while the node was not running.
	Confirmed() bool
	// Confirm returns a table with every change that was acknowledged before the call.
	// An error's text is the reply.
	Confirm() (*acl.Table, error)
	// Spread has every member that can be reached do Confirm, and waits for that.
	Spread()
	// Watch names who is called when Known has changed: before the node hands out
	// any message that follows the change. It must not block.
	Watch(changed func())
}
