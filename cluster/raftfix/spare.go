package raftfix

import (
	"time"

	"github.com/hashicorp/raft"
)

// Raft sends every append to every follower, though a commit needs only the
// quickest majority. So a follower whose answer came too late to count rests, and
// then gets all that has gathered with one message and one sync. If a quicker one
// falters, a commit waits for no more than the end of that rest.

// spareInterval is the least time from one append to the next for a follower that
// was not needed. Where commits are slower or rarer than that, nobody rests.
const spareInterval = 2 * time.Millisecond

// majorityHas reports whether enough followers have confirmed an entry to commit
// it. It needs the transport's lock.
func (t *transport) majorityHas(index uint64) bool {
	voters, holders := 0, 0
	for _, server := range t.node.GetConfiguration().Configuration().Servers {
		if server.Suffrage != raft.Voter {
			continue
		}
		voters++
		if f := t.followers[server.ID]; server.ID == t.node.config.ID || f != nil && f.matchIndex() >= index {
			holders++
		}
	}
	return holders > voters/2
}

// restIfSpare follows an append. One that was full shows a follower that is catching up.
func (f *follower) restIfSpare(request *raft.AppendEntriesRequest, began time.Time) {
	f.mu.Lock()
	spare := f.spare && f.news.owed.index <= f.match.index
	f.spare = false
	f.mu.Unlock()
	if !spare || len(request.Entries) >= f.transport.node.config.appendEntries() {
		return
	}
	select {
	case <-time.After(spareInterval - time.Since(began)):
	case <-f.awaited:
	}
}

// endRest is for a follower whose own clients wait for an entry.
func (f *follower) endRest() {
	select {
	case f.awaited <- struct{}{}:
	default:
	}
}
