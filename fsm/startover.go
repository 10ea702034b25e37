package fsm

import "holdfast/core"

// Beginning is the position of the state that a new cluster takes over from an old one.
var Beginning = Position{Index: 1, Term: 1}

// StartOver makes the state that of a new cluster, at Beginning and without
// members, and skips so many fencing tokens and IDs. After an error nothing has changed.
//
// What belonged to the old members goes with them: their waiters, subscribers
// and unacknowledged results. All else stays, and so does the time: to the new
// cluster, what has passed since is downtime. So keys, leases and the requests of
// ONCE end when they would have.
func (m *Machine) StartOver(steps int64) (core.Skip, error) {
	skip, err := m.state.Skip(steps)
	if err != nil {
		return skip, err
	}
	m.SetMembers(Beginning, nil)
	m.removed = nil // they were never members of the new cluster
	return skip, nil
}

// Leases counts the locks' grants that hold at an elapsed time, and returns the
// latest of their deadlines.
func (m *Machine) Leases(nowUs int64) (count int, untilUs int64) { return m.state.Leases(nowUs) }

// Now returns the time of the snapshot's last entry.
func (s *Snapshot) Now() core.Moment { return s.state.Now() }
