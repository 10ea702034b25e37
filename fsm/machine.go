package fsm

import (
	"fmt"
	"slices"

	"holdfast/core"
	"holdfast/fsm/batch"
)

// A Position is a place in the Raft log.
type Position struct{ Index, Term uint64 }

// An Observer hears of what entries bring about. It is called during Apply.
type Observer interface {
	// Receiver returns who awaits that origin's results here, or nil.
	Receiver(batch.Origin) batch.Receiver
	// Marked gives the state as of an OpMark entry.
	Marked(index uint64, state *Snapshot)
}

// A Machine is one replica's state. Methods that only look may run beside each
// other; Apply and SetMembers need it to themselves.
type Machine struct {
	state       *core.State
	applied     Position
	wallDoubtUs int64
	members     []*member // sorted by id
	removed     []string  // ids that were members once, oldest first
	runner      runner
	commands    int64 // applied since the last TakeCommandCount
	observer    Observer
}

// New returns the machine that precedes the first entry.
func New(observer Observer) *Machine {
	return &Machine{state: core.New(), observer: observer}
}

// Applied returns the position of the last entry applied. Raft's own figure
// counts entries that are only queued.
func (m *Machine) Applied() Position { return m.applied }

// Now returns the time of the last entry applied.
func (m *Machine) Now() core.Moment { return m.state.Now() }

// WallDoubtUs returns by how much wall time may be behind, because too few
// clocks could be heard to tell. That much of a difference is no sign of downtime.
func (m *Machine) WallDoubtUs() int64 { return m.wallDoubtUs }

// NextDeadlineUs returns the elapsed time at which an entry is next needed.
func (m *Machine) NextDeadlineUs() (elapsedUs int64, ok bool) { return m.state.NextDeadlineUs() }

// MemoryBytes returns the accounted size of the data.
func (m *Machine) MemoryBytes() int64 { return m.state.MemoryBytes() }

// TakeCommandCount returns how many commands have been applied since the last
// call, which is no part of the replicated state. One that makes many changes, as
// a transaction does, counts for each. It needs the machine to itself.
func (m *Machine) TakeCommandCount() int64 {
	taken := m.commands
	m.commands = 0
	return taken
}

// HasClients reports whether a client of that member stands in line or subscribes.
func (m *Machine) HasClients(id string) bool {
	return m.state.HasWaiters(id) || m.state.HasSubscribers(id)
}

// Removed returns the ids of all former members. Removal is final.
func (m *Machine) Removed() []string { return slices.Clone(m.removed) }

// Apply applies a command entry. It may keep data, which must not change.
func (m *Machine) Apply(at Position, data []byte) error {
	if err := m.apply(at, data); err != nil {
		return fmt.Errorf("log entry %d cannot be applied: %w", at.Index, err)
	}
	return nil
}

func (m *Machine) apply(at Position, data []byte) error {
	entry, err := decodeEntry(data)
	if err != nil {
		return err
	}
	m.moveTo(at)
	now := m.state.Now()
	now.ElapsedUs = max(now.ElapsedUs, entry.ElapsedUs)
	if entry.Op == OpWallOffset {
		now.WallOffsetUs, m.wallDoubtUs = entry.WallOffsetUs, entry.WallDoubtUs
	}
	m.state.Advance(now, entry.Seed)
	m.collectOutcomes()

	switch entry.Op {
	case OpPart:
		err = m.applyPart(entry.Part)
	case OpEvict:
		m.evict(entry.Member)
	case OpMark:
		m.observer.Marked(at.Index, m.Snapshot())
	case OpCapacity:
		m.state.SetCapacity(entry.Capacity)
	case OpTick, OpWallOffset:
	}
	m.announceOutcomes()
	return err
}

// SetMembers applies a configuration entry.
func (m *Machine) SetMembers(at Position, ids []string) {
	m.moveTo(at)
	for _, old := range m.members {
		if !slices.Contains(ids, old.id) {
			m.evict(old.id)
			m.removed = append(m.removed, old.id)
		}
	}
	m.announceOutcomes()
	members := make([]*member, 0, len(ids))
	for _, id := range slices.Sorted(slices.Values(ids)) {
		// A removed member's row is gone, and with it the guard against
		// applying its last batch twice. So it can never have one again.
		if slices.Contains(m.removed, id) {
			continue
		}
		row := m.member(id)
		if row == nil {
			row = &member{id: id}
		}
		members = append(members, row)
	}
	m.members = members
}

func (m *Machine) moveTo(at Position) {
	if at.Term != m.applied.Term {
		// Origins send a new leader their batches from the start.
		for _, row := range m.members {
			row.unfinished = unfinished{}
		}
	}
	m.applied = at
}
