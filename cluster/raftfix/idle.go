package raftfix

import "time"

// Raft sends each follower a heartbeat at a random moment, about seven times in its
// election timeout, and repeats the commit index in empty appends whether or not it
// is news. Waking for those is most of what an idle cluster does. So heartbeats
// keep to a slower beat that all followers share, and Raft's empty appends are
// rare: a commit that a follower has not heard of follows the next heartbeat.

const beatsPerTimeout = 4

// awaitBeat returns in the beat after that of the last heartbeat that was answered.
func (f *follower) awaitBeat() {
	t := f.transport
	beat := t.node.config.ElectionTimeout / beatsPerTimeout
	f.mu.Lock()
	due := f.heardAt.Sub(t.firstBeat).Truncate(beat) + beat
	f.mu.Unlock()
	select {
	case <-time.After(due - time.Since(t.firstBeat)):
	case <-t.node.ctx.Done():
	}
}
