package fsm

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"

	"holdfast/core"
	"holdfast/core/wire"
	"holdfast/fsm/batch"
)

// A snapshot is snapshotMagic, a version byte, and checksummed records: one for
// the machine's own fields, one for each member and for each unfinished part,
// then those of the core, and an empty one to end.
const (
	snapshotMagic   = "HOLDFAST-STATE\n"
	snapshotVersion = 1
)

// A Snapshot is a machine's state at one position. It shares structure with
// the machine, and may be used while the machine goes on.
type Snapshot struct {
	applied     Position
	wallDoubtUs int64
	members     []member
	removed     []string
	state       *core.Frozen
}

// Snapshot returns the current state, in a time that the size of the data does
// not affect. It needs the machine to itself.
func (m *Machine) Snapshot() *Snapshot {
	s := &Snapshot{applied: m.applied, wallDoubtUs: m.wallDoubtUs, removed: m.Removed(), state: m.state.Freeze()}
	for _, row := range m.members {
		frozen := *row
		frozen.outcomes = slices.Clone(row.outcomes)
		s.members = append(s.members, frozen)
	}
	return s
}

// Write streams the snapshot. Equal states give equal bytes.
func (s *Snapshot) Write(w io.Writer) error {
	out := recordWriter{bufio.NewWriterSize(w, streamBufferBytes)}
	_, _ = out.Write(append([]byte(snapshotMagic), snapshotVersion)) // a bufio.Writer repeats its error
	_ = out.record(s.encodeHead())
	for i := range s.members {
		_ = out.record(s.members[i].encode())
		for _, part := range s.members[i].unfinished.parts {
			_ = out.record(part)
		}
	}
	for record := range s.state.Records() {
		if err := out.record(record); err != nil {
			return err
		}
	}
	_ = out.record(nil)
	return out.Flush()
}

// Digest returns a hash of the whole state.
func (s *Snapshot) Digest() string {
	hash := sha256.New()
	_ = s.Write(hash) // writing to a hash cannot fail
	return hex.EncodeToString(hash.Sum(nil)[:20])
}

// Restore builds a machine from what Snapshot.Write wrote.
func Restore(r io.Reader, observer Observer) (*Machine, error) {
	m, err := restore(&recordReader{in: bufio.NewReaderSize(r, streamBufferBytes)})
	if err != nil {
		return nil, fmt.Errorf("the snapshot cannot be read: %w", err)
	}
	m.observer = observer
	return m, nil
}

func restore(in *recordReader) (*Machine, error) {
	var start [len(snapshotMagic) + 1]byte
	if _, err := io.ReadFull(in.in, start[:]); err != nil || string(start[:len(snapshotMagic)]) != snapshotMagic {
		return nil, errors.Join(errors.New("it does not start as a Holdfast snapshot"), err)
	}
	if version := start[len(snapshotMagic)]; version != snapshotVersion {
		return nil, fmt.Errorf("its format is version %d, and this build reads version %d", version, snapshotVersion)
	}
	m := &Machine{}
	members, err := m.decodeHead(in.next())
	for ; err == nil && members > 0; members-- {
		var row *member
		row, err = readMember(in)
		m.members = append(m.members, row)
	}
	if err == nil {
		m.state, err = core.Restore(in.untilEnd())
	}
	// A cut or damaged stream is the cause of whatever else went wrong.
	if in.err != nil {
		return nil, in.err
	}
	return m, err
}

func (s *Snapshot) encodeHead() []byte {
	b := wire.AppendUint(wire.AppendUint(nil, s.applied.Index), s.applied.Term)
	b = wire.AppendUint(wire.AppendInt(b, s.wallDoubtUs), uint64(len(s.removed)))
	for _, id := range s.removed {
		b = wire.AppendBytes(b, id)
	}
	return wire.AppendUint(b, uint64(len(s.members)))
}

func (m *Machine) decodeHead(record []byte) (members uint64, err error) {
	r := wire.NewReader(record)
	m.applied, m.wallDoubtUs = Position{Index: r.Uint(), Term: r.Uint()}, r.Int()
	for range r.Count() {
		m.removed = append(m.removed, string(r.Bytes()))
	}
	members = r.Uint()
	return members, r.End()
}

func (row *member) encode() []byte {
	b := wire.AppendUint(wire.AppendBytes(nil, row.id), row.boot)
	b = wire.AppendBytes(wire.AppendUint(b, row.lastBatch), row.results)
	b = wire.AppendUint(wire.AppendUint(b, row.lastOutcome), uint64(len(row.outcomes)))
	for _, kept := range row.outcomes {
		b = wire.AppendUint(wire.AppendUint(b, kept.Number), kept.Waiter)
		b = wire.AppendBytes(wire.AppendBytes(wire.AppendBytes(b, kept.Reply), kept.Command), kept.Receipt)
	}
	return wire.AppendUint(wire.AppendUint(b, row.unfinished.number), uint64(len(row.unfinished.parts)))
}

func readMember(in *recordReader) (*member, error) {
	r := wire.NewReader(slices.Clone(in.next()))
	row := &member{id: string(r.Bytes()), boot: r.Uint(), lastBatch: r.Uint(), results: r.Bytes(), lastOutcome: r.Uint()}
	for range r.Count() {
		outcome := batch.Outcome{Number: r.Uint(), Waiter: r.Uint(), Reply: r.Bytes(), Command: r.Bytes(), Receipt: r.Bytes()}
		row.outcomes = append(row.outcomes, outcome)
	}
	row.unfinished.number = r.Uint()
	for parts := r.Uint(); parts > 0 && in.err == nil; parts-- {
		part := slices.Clone(in.next())
		row.unfinished.parts = append(row.unfinished.parts, part)
		row.unfinished.bytes += uint64(len(part))
	}
	return row, r.End()
}
