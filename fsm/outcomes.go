package fsm

import (
	"slices"

	"holdfast/core"
	"holdfast/fsm/batch"
)

// collectOutcomes files the core's new outcomes under their origins.
func (m *Machine) collectOutcomes() {
	for _, o := range m.state.TakeOutcomes() {
		if row := m.member(o.Waiter.Origin); row != nil {
			row.keep(o.Waiter.Serial, o.Reply, o.Receipt)
		}
	}
}

// announceOutcomes ends an entry by telling the origins of their new outcomes.
func (m *Machine) announceOutcomes() {
	for _, row := range m.members {
		if row.unannounced == 0 {
			continue
		}
		if to := m.receiver(row); to != nil {
			for _, kept := range row.outcomes[len(row.outcomes)-row.unannounced:] {
				to.Decided(kept)
			}
		}
		row.unannounced = 0
	}
}

// evict takes all of a member's waiters out of the line. If the member lives
// after all, their empty outcomes tell it to line them up again. Its
// subscribers are dropped, and told so.
func (m *Machine) evict(id string) {
	row := m.member(id)
	if row == nil {
		return
	}
	m.state.DropSubscribers(id)
	for _, waiter := range m.state.Waiters(id) {
		if command := m.state.PinnedCommand(waiter); m.state.Withdraw(waiter) {
			row.keep(waiter.Serial, nil, nil)
			row.outcomes[len(row.outcomes)-1].Command = command
		}
	}
	m.collectOutcomes()
}

// withdraw takes waiters out of the line. It returns those that had left it
// already, and whose clients are gone.
func (m *Machine) withdraw(row *member, withdrawals []batch.Withdrawal) (gone []uint64) {
	for _, w := range withdrawals {
		wasWaiting := m.state.Withdraw(core.WaiterID{Origin: row.id, Serial: w.Waiter})
		switch {
		case wasWaiting && !w.ClientGone:
			row.keep(w.Waiter, nil, nil)
		case !wasWaiting && w.ClientGone:
			gone = append(gone, w.Waiter)
		}
	}
	return gone
}

func (row *member) keep(waiter uint64, reply, receipt []byte) {
	row.lastOutcome++
	row.unannounced++
	row.outcomes = append(row.outcomes, batch.Outcome{Number: row.lastOutcome, Waiter: waiter, Reply: reply, Receipt: receipt})
}

func (row *member) acknowledge(seen uint64) {
	n := 0
	for n < len(row.outcomes)-row.unannounced && row.outcomes[n].Number <= seen {
		n++
	}
	if row.outcomes = slices.Delete(row.outcomes, 0, n); len(row.outcomes) == 0 {
		row.outcomes = nil
	}
}
