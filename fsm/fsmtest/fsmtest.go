// Package fsmtest drives a bare state machine for tests: one member, no Raft,
// and a clock that moves only when told.
package fsmtest

import (
	"bytes"
	"time"

	"holdfast/core/topics"
	"holdfast/core/wire"
	"holdfast/fsm"
	"holdfast/fsm/batch"
)

// Start is the wall time of a new Machine.
var Start = time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)

var origin = batch.Origin{Member: "test", Boot: 1}

// A Machine logs and applies what it is given. It panics if the state machine
// rejects an entry or a snapshot, and is not safe for concurrent use.
type Machine struct {
	machine   *fsm.Machine
	twin      bool
	inbox     inbox
	reader    fsm.Reader
	elapsedUs int64
	batches   uint64
	reads     uint64
	notices   []topics.Notice
}

// New returns an empty machine. A twin is replaced by a restored snapshot of
// itself after every entry; given the same calls it must match a plain one in
// every reply and digest.
func New(twin bool) *Machine {
	m := &Machine{twin: twin, elapsedUs: Start.UnixMicro()}
	m.machine = fsm.New(&m.inbox)
	m.machine.SetMembers(fsm.Position{Index: 1, Term: 1}, []string{origin.Member})
	m.log(fsm.Entry{Op: fsm.OpTick})
	return m
}

// Execute runs encoded commands as one run: through the log if write is set,
// else outside it. If result.Waiting, an outcome will name waiter.
func (m *Machine) Execute(commands []byte, write bool) (result batch.Result, waiter uint64) {
	run := batch.AppendRun(nil, batch.Run{Commands: commands})
	if write {
		m.send(nil, run)
	} else {
		m.read(run)
	}
	r := wire.NewReader(m.inbox.results)
	return batch.ReadResult(&r), batch.Waiter(m.batches, 0)
}

// Withdraw takes a waiter out of the line.
func (m *Machine) Withdraw(w batch.Withdrawal) { m.send([]batch.Withdrawal{w}, nil) }

// TakeOutcomes returns the outcomes since the last call.
func (m *Machine) TakeOutcomes() []batch.Outcome {
	outcomes := m.inbox.outcomes
	m.inbox.outcomes = nil
	return outcomes
}

// TakeNotices returns what there has been for subscribers since the last call.
func (m *Machine) TakeNotices() []topics.Notice {
	notices := m.notices
	m.notices = nil
	return notices
}

// Advance moves the clock on and, as a leader does, logs a tick at each
// deadline on the way.
func (m *Machine) Advance(d time.Duration) {
	endUs := m.elapsedUs + d.Microseconds()
	for {
		dueUs, ok := m.machine.NextDeadlineUs()
		if !ok || dueUs > endUs {
			break
		}
		m.elapsedUs = max(m.elapsedUs, dueUs)
		m.log(fsm.Entry{Op: fsm.OpTick})
	}
	m.elapsedUs = endUs
}

// Snapshot returns the present state.
func (m *Machine) Snapshot() *fsm.Snapshot { return m.machine.Snapshot() }

// Digest returns the hash of the whole state.
func (m *Machine) Digest() string { return m.machine.Snapshot().Digest() }

// MemoryBytes returns the accounted size of the data.
func (m *Machine) MemoryBytes() int64 { return m.machine.MemoryBytes() }

// TakeCommandCount is that of fsm.Machine.
func (m *Machine) TakeCommandCount() int64 { return m.machine.TakeCommandCount() }

func (m *Machine) read(run []byte) {
	m.reads++
	results, ok, err := m.reader.Read(m.machine, run, m.elapsedUs, m.reads<<32)
	check(err)
	if !ok {
		m.log(fsm.Entry{Op: fsm.OpTick})
		m.read(run)
		return
	}
	m.inbox.results = results
}

func (m *Machine) send(withdrawals []batch.Withdrawal, runs []byte) {
	m.batches++
	header := batch.Header{SeenOutcomes: m.inbox.seen, Withdrawals: withdrawals, PopReceipts: true, Answered: m.batches - 1}
	for part := range fsm.Parts(origin, m.batches, append(batch.AppendHeader(nil, header), runs...)) {
		m.log(fsm.Entry{Op: fsm.OpPart, Part: part})
	}
}

func (m *Machine) log(entry fsm.Entry) {
	at := m.machine.Applied()
	at.Index++
	entry.ElapsedUs, entry.Seed = m.elapsedUs, at.Index
	m.machine.OnNotice(func(_ batch.Origin, notice topics.Notice) { m.notices = append(m.notices, notice) })
	check(m.machine.Apply(at, entry.Encode()))
	if m.twin {
		var snapshot bytes.Buffer
		check(m.machine.Snapshot().Write(&snapshot))
		restored, err := fsm.Restore(&snapshot, &m.inbox)
		check(err)
		m.machine = restored
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

type inbox struct {
	results  []byte
	outcomes []batch.Outcome
	seen     uint64
}

func (in *inbox) Receiver(batch.Origin) batch.Receiver { return in }
func (in *inbox) Marked(uint64, *fsm.Snapshot)         {}
func (in *inbox) Answered(_ uint64, results []byte)    { in.results = results }

func (in *inbox) Decided(o batch.Outcome) {
	in.outcomes, in.seen = append(in.outcomes, o), o.Number
}
