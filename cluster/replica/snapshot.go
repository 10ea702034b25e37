package replica

import (
	"context"
	"io"
	"math"
	"time"

	"github.com/hashicorp/raft"

	"holdfast/fsm"
)

// Snapshot implements raft.FSM.
func (r *Replica) Snapshot() (raft.FSMSnapshot, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.machine == nil {
		return nil, ErrUnavailable
	}
	return &snapshot{replica: r, state: r.machine.Snapshot(), progress: r.Progress()}, nil
}

type snapshot struct {
	replica  *Replica
	state    *fsm.Snapshot
	progress Progress // when it was taken
}

func (s *snapshot) Persist(sink raft.SnapshotSink) error {
	began := time.Now()
	defer s.replica.crowding.begin()()
	paced := &pacedWriter{
		sink: sink, replayBytes: s.replayBytesSince, hurries: s.replica.crowding.hurries,
		now: time.Now, sleep: time.Sleep, restedAt: began,
	}
	state := s.state
	s.state = nil // Raft keeps s while it syncs the file and trims the log
	if err := state.Write(interruptible{ctx: s.replica.ctx, sink: paced}); err != nil {
		return err
	}
	s.replica.Snapshots.AddSince(began)
	s.replica.report(func(p *Progress) {
		if p.SnapshotIndex == s.progress.SnapshotIndex { // else an install came between
			p.SnapshotIndex = s.progress.Applied.Index
			p.LogEntries, p.LogBytes = p.LogEntries-s.progress.LogEntries, p.LogBytes-s.progress.LogBytes
			p.LogCommands -= s.progress.LogCommands
		}
	})
	return nil
}

func (s *snapshot) replayBytesSince() int64 {
	return s.replica.Progress().ReplayBytes() - s.progress.ReplayBytes()
}

func (s *snapshot) Release() {}

// interruptible is a snapshot's stream, in either direction, that fails once ctx ends.
type interruptible struct {
	ctx    context.Context
	sink   io.Writer
	source io.Reader
}

func (s interruptible) Write(p []byte) (int, error) {
	if s.ctx.Err() != nil {
		return 0, raft.ErrRaftShutdown
	}
	return s.sink.Write(p)
}

func (s interruptible) Read(p []byte) (int, error) {
	if s.ctx.Err() != nil {
		return 0, raft.ErrRaftShutdown
	}
	return s.source.Read(p)
}

// Restore implements raft.FSM. The store has checked the file by now, so the
// old state can go before the new one is built.
func (r *Replica) Restore(source io.ReadCloser) error {
	r.restoring.Store(true)
	defer r.restoring.Store(false)
	r.mu.Lock()
	r.machine = nil
	r.listeners.forgetBefore(math.MaxUint64)
	r.audience.Skip()
	r.mu.Unlock()

	machine, err := fsm.Restore(interruptible{ctx: r.ctx, source: source}, &r.listeners)
	if err != nil {
		r.fatal(err)
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.adopt(machine)
	r.clockTerm.Store(machine.Applied().Term)
	r.removed.Store(new(machine.Removed()))
	r.report(func(p *Progress) {
		*p = Progress{Applied: machine.Applied(), MemoryBytes: machine.MemoryBytes(), SnapshotIndex: machine.Applied().Index, Counts: p.Counts}
		p.recount(machine)
		p.MaxMemoryBytes, p.Capacity = machine.MaxMemoryBytes(), machine.Capacity()
	})
	r.Loads.Add(1)
	return nil
}
