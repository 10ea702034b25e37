// Package users is a node's knowledge of the cluster's users. It learns from the
// node's own replica, and from the leader when that may not be enough. It knows
// nothing of Raft or the network.
package users

import (
	"errors"
	"sync"
	"sync/atomic"

	"holdfast/cluster/api"
	"holdfast/core"
	"holdfast/core/acl"
	"holdfast/core/reply"
	"holdfast/core/wire"
)

var errDamaged = errors.New("ERR internal error: the leader's account of the users cannot be read")

// A Directory implements api.Users for one life of a node.
type Directory struct {
	execute    func(api.Request) (api.Result, error)
	confirmAll func()
	known      atomic.Pointer[acl.Table]
	confirmed  atomic.Bool

	mu       sync.Mutex // held from a change until all watchers have heard of it
	watchers []func()
}

// New returns a Directory that reads through execute. Spread calls confirmAll.
func New(execute func(api.Request) (api.Result, error), confirmAll func()) *Directory {
	d := &Directory{execute: execute, confirmAll: confirmAll}
	d.known.Store(acl.Initial)
	return d
}

// Known implements api.Users.
func (d *Directory) Known() *acl.Table { return d.known.Load() }

// Confirmed implements api.Users.
func (d *Directory) Confirmed() bool { return d.confirmed.Load() }

// Watch implements api.Users.
func (d *Directory) Watch(changed func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.watchers = append(d.watchers, changed)
}

// Learn takes a table, unless a later one is known.
func (d *Directory) Learn(table *acl.Table) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if table.Version() <= d.Known().Version() {
		return
	}
	d.known.Store(table)
	for _, changed := range d.watchers {
		changed()
	}
}

// Confirm implements api.Users.
func (d *Directory) Confirm() (*acl.Table, error) {
	known := d.Known()
	result, err := d.execute(api.Request{Commands: wire.AppendCommand(nil, core.GetUsers(known))})
	if err != nil {
		return nil, err
	}
	in := wire.NewReader(result.Replies)
	if answer := reply.Next(&in); answer.Kind != reply.Null {
		later, err := known.Decode(answer.Text)
		if err != nil {
			return nil, errDamaged
		}
		d.Learn(later)
	}
	d.confirmed.Store(true)
	return d.Known(), nil
}

// Spread implements api.Users.
func (d *Directory) Spread() {
	_, _ = d.Confirm() // a node that misses the change here gets it with the log
	d.confirmAll()
}
