package raftfix

import (
	"time"

	"github.com/hashicorp/raft"
)

// Raft sends every append to every follower, though a commit needs only the
// quickest majority. So a follower whose answer came too late to count rests, and
// then gets all that has gathered with one message and one sync. If a quicker one
// falters, the rest ends.

// A rest goes on while each step of it sees a commit, so it keeps one waiting for
// two steps at most.
const (
	restStep     = time.Millisecond
	maxRestSteps = 10
)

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
func (f *follower) restIfSpare(request *raft.AppendEntriesRequest) {
	node := f.transport.node
	f.mu.Lock()
	spare := f.spare && f.news.owed.index <= f.match.index
	f.spare = false
	f.mu.Unlock()
	if !spare || len(request.Entries) >= node.config.appendEntries() {
		return
	}
	for range maxRestSteps {
		committed := node.CommitIndex()
		select {
		case <-time.After(restStep):
		case <-f.awaited:
			return
		}
		if node.CommitIndex() == committed {
			return
		}
	}
}

// endRest is for a follower whose own clients wait for an entry.
func (f *follower) endRest() {
	select {
	case f.awaited <- struct{}{}:
	default:
	}
}
