package sim

import (
	"bytes"
	"strings"
	"sync"
	"time"

	"holdfast/cluster/api"
)

// A Moment is a step of a node after which a fault is most likely to do harm.
type Moment string

// The moments.
const (
	Voted       Moment = "a vote"                                    // it has stored a vote, for itself or another
	Elected     Moment = "an election"                               // it has won
	Changed     Moment = "a change of members"                       // as the leader, it is about to log one
	Spread      Moment = "a change of members reaching one follower" // it has stored one
	Snapshotted Moment = "a snapshot"                                // it has taken or installed one
)

// loggedMoments are those that show in Raft's log.
var loggedMoments = map[string]Moment{
	"election won": Elected, "updating configuration": Changed,
	"snapshot complete up to": Snapshotted, "Installed remote snapshot": Snapshotted,
}

// storedMoments are those that show in a record of the journal.
var storedMoments = map[string]Moment{"LastVote": Voted, "Suffrage": Spread}

type occurrence struct {
	moment Moment
	node   *Node
}

// Watch returns a function that waits for the first such moment from now on. That
// returns its node, or nil if none comes within limit. Only the latest watch works.
func (c *Cluster) Watch(moment Moment) (await func(limit time.Duration) *Node) {
	occurrences := make(chan occurrence, 64)
	c.watch.Store(&occurrences)
	return func(limit time.Duration) *Node {
		for timeout := time.After(limit); ; {
			select {
			case o := <-occurrences:
				if o.moment == moment {
					c.Note("%s on %s", moment, o.node)
					return o.node
				}
			case <-timeout:
				return nil
			}
		}
	}
}

func (p *process) announce(moment Moment) {
	if node := p.opened.Load(); moment == Spread && (node == nil || node.Status().Role == api.Leader) {
		return
	}
	if occurrences := p.node.cluster.watch.Load(); occurrences != nil && !p.killed.Load() {
		select {
		case *occurrences <- occurrence{moment, p.node}:
		default:
		}
	}
}

// Write takes a line of the process's log.
func (p *process) Write(line []byte) (int, error) {
	if !p.killed.Load() {
		p.node.log.add(string(line))
		for words, moment := range loggedMoments {
			if bytes.Contains(line, []byte(words)) {
				p.announce(moment)
			}
		}
	}
	return len(line), nil
}

type nodeLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *nodeLog) add(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text.WriteString(line)
}

// Log returns what all its processes have logged. The times count from the start of the test.
func (n *Node) Log() string {
	n.log.mu.Lock()
	defer n.log.mu.Unlock()
	return n.log.text.String()
}
