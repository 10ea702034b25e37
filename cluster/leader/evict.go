package leader

import (
	"cmp"
	"slices"
	"time"

	"holdfast/cluster/peer"
	"holdfast/fsm"
)

// evictTheAbsent withdraws the waiters and subscribers of members that have gone,
// so that nothing is handed to a client that cannot be told.
func (r *Reign) evictTheAbsent() {
	for {
		failed := r.Peers.Failed()
		if r.evict(r.absent) != nil {
			return
		}
		var recheck <-chan time.Time
		if slices.ContainsFunc(r.roster().All(), r.unattached) {
			recheck = time.After(r.ElectionTimeout / 5)
		}
		select {
		case <-recheck:
		case <-r.detached:
		case <-failed:
		case <-r.ctx.Done():
			return
		}
	}
}

func (r *Reign) evict(gone func(peer.Member) bool) error {
	for _, m := range r.roster().All() {
		if gone(m) && r.hasClients(m.ID) {
			if err := r.commit(fsm.Entry{Op: fsm.OpEvict, Member: string(m.ID)}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Reign) unattached(m peer.Member) bool {
	return !r.unattachedSince(m).IsZero()
}

// unattachedSince returns the zero time for a member that has a session.
func (r *Reign) unattachedSince(m peer.Member) time.Time {
	r.sessionsMu.Lock()
	defer r.sessionsMu.Unlock()
	if r.sessions[m.ID] != nil || m.ID == r.self.ID {
		return time.Time{}
	}
	return cmp.Or(r.detachedAt[m.ID], r.servingSince)
}

func (r *Reign) absent(m peer.Member) bool {
	since := r.unattachedSince(m)
	if since.IsZero() {
		return false
	}
	health := r.Peers.Health(m.ID)
	return health.Dead() || time.Since(health.HeardAt) > r.Silence || time.Since(since) > r.Silence
}

func (r *Reign) hasClients(id peer.ID) (has bool) {
	_ = r.Replica.View(func(m *fsm.Machine) error { // an unavailable replica has none
		has = m.HasClients(string(id))
		return nil
	})
	return has
}
