package raftfix

import (
	"time"

	"github.com/hashicorp/raft"
)

// Heartbeats have connections of their own. So if a firewall forgets the one that
// carries appends, the leader stays in office and commits nothing until bulkTimeout.
// An append that gets no answer is therefore sent again on a new connection. A slow
// disk or link looks the same, so each try gets twice as long as the last.

// sendOrHangUp is send for the appends that carry entries, which go one at a time.
func (f *follower) sendOrHangUp(address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	const maxDoublings = 3
	t := f.transport
	alarm := time.AfterFunc(t.node.config.silence()<<f.hangUps.Load(), func() { t.bulkStream.hangUp(address) })
	err := f.send(address, request, response)
	switch answered := alarm.Stop(); {
	case !answered:
		f.hangUps.Store(min(f.hangUps.Load()+1, maxDoublings))
	case err == nil:
		f.hangUps.Store(0)
	}
	return err
}
