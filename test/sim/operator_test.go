package sim

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"holdfast/test/harness"
)

// A membership is what the operator wants of a machine. The zero value is nothing.
type membership int

const (
	joining membership = iota + 1 // until the cluster lists it
	member
	leaving
)

func (r *round) nodesWith(wanted ...membership) []*Node {
	return slices.DeleteFunc(slices.Clone(r.Nodes), func(n *Node) bool { return !slices.Contains(wanted, r.members[n]) })
}

func (r *round) present() []*Node { return r.nodesWith(joining, member, leaving) }
func (r *round) wanted() []*Node  { return r.nodesWith(joining, member) }

// voters returns the nodes that are to stay, and know that they have a vote.
func (r *round) voters() []*Node {
	return slices.DeleteFunc(r.wanted(), func(n *Node) bool { return !n.Folder().Roster.IsVoter(n.Folder().Self) })
}

// admitted reports whether a node is to stay, and knows that it is a member.
func (r *round) admitted(n *Node) bool {
	return r.members[n] != leaving && n.Folder().Roster.Has(n.Folder().Self)
}

// command sends an operator's command in the background. Its outcome shows, if at all, in the cluster.
func (r *round) command(through *Node, command ...string) bool {
	r.Note("%s through %s", strings.Join(command, " "), through)
	r.commands.Go(func() { _, _ = through.Try(command...) })
	return through.Up()
}

func (r *round) join(*Node) bool {
	spare := r.nodesWith(0)
	if len(spare) == 0 || len(r.wanted()) == maxVoters {
		return false
	}
	r.admit(spare[0])
	return true
}

// admit starts a new member, by its flags or by command.
func (r *round) admit(n *Node) {
	through := pick(r, r.wanted())
	r.members[n], n.InitialCluster, n.Join = joining, nil, nil
	if n.Standby = r.IntN(2) == 0; !n.Standby {
		n.Join = []string{through.PeerAddr()}
	}
	if n.Start(); n.Standby {
		time.Sleep(20 * n.SyncTime)
		r.command(through, "RAFT", "JOIN", n.ID, n.PeerAddr())
	}
}

func (r *round) leave(n *Node) bool {
	if r.IntN(2) == 0 {
		n = pick(r, r.present()) // more often a follower
	}
	fewest := 1
	if r.wrongClock != nil {
		fewest = 3
	}
	if !r.admitted(n) || len(r.voters()) <= fewest {
		return false
	}
	r.members[n] = leaving
	return r.command(pick(r, r.present()), "RAFT", "LEAVE", n.ID)
}

func (r *round) move(n *Node) bool {
	// Raft reads a follower's id without a lock while it stores a new address beside it.
	if !r.admitted(n) || harness.RaceDetector {
		return false
	}
	n.Move()
	r.moved = true
	r.start(n)
	return true
}

// wipe empties a member's folder, if every configuration keeps a majority of folders.
func (r *round) wipe(n *Node) bool {
	if !r.admitted(n) || !r.canSpare(n) {
		return false
	}
	n.Wipe()
	if r.members[n] = member; r.IntN(4) > 0 {
		r.start(n)
	}
	return true
}

func (r *round) canSpare(n *Node) bool {
	for _, holder := range r.present() {
		roster, kept, lost := holder.Folder().Roster, 0, 0
		for _, m := range roster.All() {
			other := r.Nodes[slices.IndexFunc(r.Nodes, func(o *Node) bool { return o.ID == m.ID.Name() })]
			switch {
			case other == n && m.PeerAddr != n.PeerAddr(): // it could not take its old place
				return false
			case other == n || other.Folder().Self != m.ID || r.members[other] == leaving:
				lost++ // a learner too, whose promotion may be under way
			case roster.IsVoter(m.ID):
				kept++
			}
		}
		if lost > 0 && kept <= lost {
			return false
		}
	}
	return true
}

// start runs a node that is down, with the flags that it had.
func (r *round) start(n *Node) {
	r.inspect()
	if n.Up() || errors.Is(n.Err(), errRemoved) {
		return
	}
	wiped := r.members[n] == member && n.Folder().Cluster == ""
	if r.moved && !wiped { // nobody else can tell it where the others are
		n.InitialCluster, n.Join, n.Standby = nil, nil, false
		for _, other := range r.Except(n) {
			n.Join = append(n.Join, other.PeerAddr())
		}
	}
	if !wiped || n.Standby || len(n.Join) > 0 {
		n.Start()
		return
	}
	// A founder that no call reaches cannot know of its cluster.
	r.Heal()
	for _, other := range r.voters() {
		r.start(other)
		r.mendDisk(other)
	}
	time.Sleep(ElectionTimeout)
	n.Start()
	time.Sleep(6 * ElectionTimeout)
}

func (r *round) startAll() {
	for _, n := range r.present() {
		r.start(n)
	}
}

// mendDisk restarts a node whose disk was made to fail, since it may be about to end of that.
func (r *round) mendDisk(n *Node) {
	if n.Up() && n.disk.Failing() {
		n.Kill()
		r.start(n)
	} else if n.Up() {
		n.MendDisk()
	}
}

// repair ends some of the faults.
func (r *round) repair() {
	if r.IntN(4) > 0 {
		r.Heal()
	}
	for _, n := range r.present() {
		if r.IntN(4) > 0 {
			r.mendDisk(n)
			r.start(n)
		}
	}
}

// recover ends all faults and sees the operator's steps through. Then just the
// wanted nodes are members, and they all serve and have equal digests.
func (r *round) recover() {
	r.Note("recover")
	r.Heal()
	for _, n := range r.present() {
		r.mendDisk(n)
	}
	r.startAll()
	r.AwaitProgress()
	r.commands.Wait()
	turn := 0
	r.Eventually("the cluster to recover", func() error {
		r.inspect()
		turn++
		through := r.wanted()[turn%len(r.wanted())]
		for _, n := range r.nodesWith(joining) {
			if r.admitted(n) {
				r.members[n] = member
			} else if _, err := through.Ask(time.Second, "RAFT", "JOIN", n.ID, n.PeerAddr()); err != nil {
				return fmt.Errorf("RAFT JOIN %s through %s: %w", n, through, err)
			}
		}
		for _, n := range r.nodesWith(leaving) {
			if _, err := through.Try("RAFT", "LEAVE", n.ID); err != nil && !strings.Contains(err.Error(), "no member is called") {
				return fmt.Errorf("RAFT LEAVE %s through %s: %w", n, through, err)
			}
			n.Wipe()
			delete(r.members, n)
		}
		return r.whole(r.wanted())
	})
	r.Note("recovered")
}
