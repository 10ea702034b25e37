package leader

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"holdfast/cluster/peer"
	"holdfast/fsm"
)

// HandOver gives leadership to a voter, or to the best placed one if to is
// empty, and returns when the reign is over.
//
// Raft's LeadershipTransfer is not used: losing leadership in the middle of it
// can leave a flag set that rejects all later writes.
func (r *Reign) HandOver(to peer.ID) error {
	if to == r.self.ID {
		return nil
	}
	heir, err := r.chooseHeir(to)
	if err != nil {
		return err
	}
	// Writes go on until the heir is nearly there.
	if !r.awaitMatch(heir, r.Raft.LastIndex(), r.Silence) {
		return r.unlessOver(fmt.Errorf("%s is too far behind to lead", heir.ID.Name()))
	}
	r.proposing.Lock()
	defer r.proposing.Unlock()
	// When a last entry has applied, none is left in Raft's queue.
	if err := r.await(r.proposeUnguarded(fsm.Entry{Op: fsm.OpTick})); err != nil {
		return err
	}
	if r.awaitMatch(heir, r.Raft.LastIndex(), r.Silence) {
		r.urgeToStand(heir)
	}
	return r.unlessOver(fmt.Errorf("%s did not take over in time", heir.ID.Name()))
}

// urgeToStand returns when the heir's call for votes has ended the reign, or it is too late.
// An heir that lost this term's election stays a candidate until its timer runs out, and
// ignores the request until then, so that is repeated.
func (r *Reign) urgeToStand(heir peer.Member) {
	for deadline := time.Now().Add(r.Silence); time.Now().Before(deadline); {
		if r.Raft.Campaign(heir.Voter()) != nil || r.sleep(r.ElectionTimeout/5) != nil {
			return
		}
	}
}

func (r *Reign) unlessOver(err error) error {
	if r.Over() {
		return nil
	}
	return err
}

func (r *Reign) chooseHeir(to peer.ID) (peer.Member, error) {
	candidates := slices.DeleteFunc(r.roster().Voters, func(m peer.Member) bool {
		return m.ID == r.self.ID || to != "" && m.ID != to
	})
	switch {
	case len(candidates) == 0 && to == "":
		return peer.Member{}, errors.New("there is no other voter to lead")
	case len(candidates) == 0:
		return peer.Member{}, fmt.Errorf("%s has no vote yet, so it cannot lead", to.Name())
	}
	slices.SortStableFunc(candidates, func(a, b peer.Member) int {
		return int(r.Raft.MatchIndex(raft.ServerID(b.ID)) - r.Raft.MatchIndex(raft.ServerID(a.ID)))
	})
	for _, patience := range []time.Duration{r.ElectionTimeout, r.Silence} {
		if heir, found := r.firstFit(candidates, patience); found {
			return heir, nil
		}
	}
	if to != "" {
		return peer.Member{}, fmt.Errorf("%s is not reachable, so it cannot lead", to.Name())
	}
	return peer.Member{}, errors.New("no other voter is reachable")
}

// firstFit takes a member that is replaying its log only if there is no other, since it would keep every client waiting.
func (r *Reign) firstFit(candidates []peer.Member, patience time.Duration) (heir peer.Member, found bool) {
	for _, m := range candidates {
		switch health, ok := r.Peers.Poll(r.ctx, []peer.Member{m}, patience)[m.ID]; {
		case !ok || health.Stalled || health.Stopping:
		case !health.Replaying:
			return m, true
		case !found:
			heir, found = m, true
		}
	}
	return heir, found
}

func (r *Reign) awaitMatch(m peer.Member, index uint64, limit time.Duration) bool {
	for deadline := time.Now().Add(limit); r.Raft.MatchIndex(raft.ServerID(m.ID)) < index; {
		if time.Now().After(deadline) || r.sleep(200*time.Microsecond) != nil {
			return false
		}
	}
	return true
}
