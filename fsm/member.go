package fsm

import (
	"errors"

	"holdfast/core/piecewise"
	"holdfast/fsm/batch"
)

// A member is the row that makes one node's batches apply exactly once, and
// holds what the node has not yet acknowledged.
type member struct {
	id   string
	boot uint64

	lastBatch uint64 // no batch up to this number applies from now on
	results   []byte // of lastBatch; never changed in place

	lastOutcome uint64
	outcomes    []batch.Outcome // unacknowledged, by number
	unannounced int             // how many at the end of outcomes; zero between entries

	unfinished unfinished
}

// unfinished is a large batch whose last part is still to come.
type unfinished struct {
	number uint64
	bytes  uint64
	parts  [][]byte
}

// Reasons why an origin's batches would not apply.
var (
	ErrNotMember = errors.New("the node is not a member of the cluster")
	ErrOldBoot   = errors.New("the cluster has seen a later start of this node")
)

func (m *Machine) member(id string) *member {
	for _, row := range m.members {
		if row.id == id {
			return row
		}
	}
	return nil
}

func (m *Machine) admit(origin batch.Origin) (*member, error) {
	switch row := m.member(origin.Member); {
	case row == nil:
		return nil, ErrNotMember
	case origin.Boot < row.boot:
		return nil, ErrOldBoot
	default:
		return row, nil
	}
}

// Replay gives to a receiver all that is kept for an origin, which may have
// missed it while it had no leader.
func (m *Machine) Replay(origin batch.Origin, to batch.Receiver) error {
	row, err := m.admit(origin)
	if err != nil || origin.Boot != row.boot {
		return err
	}
	if row.lastBatch > 0 {
		to.Answered(row.lastBatch, row.results)
	}
	for _, kept := range row.outcomes {
		to.Decided(kept)
	}
	return nil
}

func (m *Machine) applyPart(part Part) error {
	row, refusal := m.admit(part.Origin)
	if refusal != nil {
		return nil //nolint:nilerr // every replica skips it alike
	}
	if part.Origin.Boot > row.boot {
		m.evict(row.id)
		*row = member{id: row.id, boot: part.Origin.Boot}
	}
	// An origin sends a batch only once the one before is answered or given
	// up. So a lower number is a repeat, or was promised never to apply now.
	if part.Number <= row.lastBatch {
		return nil
	}
	if payload, whole := row.unfinished.add(part); whole {
		return m.applyBatch(row, part.Number, payload)
	}
	return nil
}

// add takes a part, and returns the batch once it is whole. A gap discards it.
func (u *unfinished) add(part Part) (payload []byte, whole bool) {
	if part.Offset == 0 {
		*u = unfinished{number: part.Number}
	}
	switch {
	case part.Number != u.number || part.Offset != u.bytes:
		*u = unfinished{}
		return nil, false
	case !part.Last:
		u.parts = append(u.parts, part.Bytes)
		u.bytes += uint64(len(part.Bytes))
		return nil, false
	}
	payload = part.Bytes
	if len(u.parts) > 0 {
		payload = piecewise.Make(int(u.bytes) + len(part.Bytes))
		for _, piece := range append(u.parts, part.Bytes) {
			payload = piecewise.Append(payload, piece)
		}
	}
	*u = unfinished{}
	return payload, true
}

func (m *Machine) receiver(row *member) batch.Receiver {
	return m.observer.Receiver(batch.Origin{Member: row.id, Boot: row.boot})
}
