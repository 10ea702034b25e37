// Package replica is the state machine as Raft and the rest of a node share
// it: the lock around it, who listens to it, and how far it has come.
package replica

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"holdfast/cluster/api"
	"holdfast/core"
	"holdfast/fsm"
)

// ErrUnavailable reports a replica that is being restored, or has failed.
var ErrUnavailable = errors.New("the replica is not available")

const (
	// entryOverheadBytes makes many small entries count for their cost in replay.
	entryOverheadBytes = 256
	// commandBytes of data load from a snapshot while one command replays.
	commandBytes = 768
)

// Progress is what can be known of a replica without waiting for its lock.
type Progress struct {
	Applied       fsm.Position
	MemoryBytes   int64
	SnapshotIndex uint64
	LogEntries    uint64 // applied since the last snapshot began
	LogBytes      int64  // of those entries
	LogCommands   int64  // in those entries
	Counts        api.Counts

	MaxMemoryBytes int64
	Capacity       core.Capacity
}

// ReplayBytes returns how much data loads in the time that the log since the
// last snapshot takes to replay.
func (p Progress) ReplayBytes() int64 { return p.LogBytes + commandBytes*p.LogCommands }

// A Replica implements raft.BatchingFSM.
type Replica struct {
	Meters

	ctx      context.Context // cuts writing or restoring a snapshot short
	fatal    func(error)
	logger   hclog.Logger
	panicked sync.Map // the names of commands whose panic has been logged

	mu        sync.RWMutex
	machine   *fsm.Machine // nil while restoring, and after a failure
	listeners listeners
	audience  Audience

	crowding crowding

	progressMu sync.Mutex
	progress   Progress
	advanced   chan struct{} // closed at the next progress; nil while nobody waits

	restoring     atomic.Bool
	clockTerm     atomic.Uint64
	removed       atomic.Pointer[[]string]
	alarmUs       atomic.Int64
	alarmAdvanced chan struct{}
}

// New returns an empty replica. It calls fatal, and applies nothing more, if it
// meets an entry or a snapshot that it cannot read.
func New(ctx context.Context, audience Audience, fatal func(error), logger hclog.Logger) *Replica {
	r := &Replica{ctx: ctx, audience: audience, fatal: fatal, logger: logger, listeners: newListeners(), alarmAdvanced: make(chan struct{}, 1)}
	r.crowding.heapShare = heapShare
	r.adopt(fsm.New(&r.listeners))
	r.removed.Store(new([]string))
	return r
}

// Apply implements raft.FSM.
func (r *Replica) Apply(entry *raft.Log) any { return r.ApplyBatch([]*raft.Log{entry})[0] }

// ApplyBatch implements raft.BatchingFSM. Results travel through Subscribe, so
// it returns none.
func (r *Replica) ApplyBatch(entries []*raft.Log) []any {
	r.listeners.forgetMarksIf(r.crowding.full)
	r.crowding.hold()
	r.mu.Lock()
	defer r.mu.Unlock()
	var logBytes int64
	for _, entry := range entries {
		if r.machine == nil {
			break
		}
		logBytes += int64(len(entry.Data)) + entryOverheadBytes
		if err := r.apply(entry); err != nil {
			r.machine = nil
			r.fatal(err)
		}
	}
	if r.machine != nil {
		r.report(func(p *Progress) {
			p.Applied, p.MemoryBytes = r.machine.Applied(), r.machine.MemoryBytes()
			p.MaxMemoryBytes, p.Capacity = r.machine.MaxMemoryBytes(), r.machine.Capacity()
			p.LogEntries, p.LogBytes = p.LogEntries+uint64(len(entries)), p.LogBytes+logBytes
			p.LogCommands += r.machine.TakeCommandCount()
			p.recount(r.machine)
		})
		r.soundAlarm()
	}
	return make([]any, len(entries))
}

func (r *Replica) apply(entry *raft.Log) error {
	at := fsm.Position{Index: entry.Index, Term: entry.Term}
	if entry.Type == raft.LogCommand {
		beforeUs := r.machine.Now().ElapsedUs
		err := r.machine.Apply(at, entry.Data)
		if r.machine.Now().ElapsedUs > beforeUs {
			r.clockTerm.Store(entry.Term)
		}
		return err
	}
	var ids []string
	for _, server := range raft.DecodeConfiguration(entry.Data).Servers {
		ids = append(ids, string(server.ID))
	}
	r.machine.SetMembers(at, ids)
	r.removed.Store(new(r.machine.Removed()))
	return nil
}

// logPanic logs one panic for each command, since a client can repeat it at will.
func (r *Replica) logPanic(p core.Panic) {
	if _, logged := r.panicked.LoadOrStore(p.Command, true); !logged {
		r.logger.Error("a command failed, which is a bug in Holdfast", "command", p.Command, "cause", p.Cause, "stack", p.Stack)
	}
}

// View runs look while no entry is applied.
func (r *Replica) View(look func(*fsm.Machine) error) error {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.machine == nil {
		return ErrUnavailable
	}
	return look(r.machine)
}

// Restoring reports whether a snapshot is being loaded.
func (r *Replica) Restoring() bool { return r.restoring.Load() }

// ClockTerm returns the last term whose leader has logged the time. After a snapshot
// it may be a later one.
func (r *Replica) ClockTerm() uint64 { return r.clockTerm.Load() }

// Removed returns the ids of all former members.
func (r *Replica) Removed() []string { return *r.removed.Load() }

// Progress returns how far the replica has come.
func (r *Replica) Progress() Progress {
	r.progressMu.Lock()
	defer r.progressMu.Unlock()
	return r.progress
}

func (r *Replica) report(change func(*Progress)) {
	r.progressMu.Lock()
	defer r.progressMu.Unlock()
	change(&r.progress)
	if r.advanced != nil {
		close(r.advanced)
		r.advanced = nil
	}
}

// AwaitApplied returns once the entry at index, or a later one, is applied.
func (r *Replica) AwaitApplied(ctx context.Context, index uint64) error {
	for {
		r.progressMu.Lock()
		if r.progress.Applied.Index >= index {
			r.progressMu.Unlock()
			return nil
		}
		if r.advanced == nil {
			r.advanced = make(chan struct{})
		}
		advanced := r.advanced
		r.progressMu.Unlock()
		select {
		case <-advanced:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// NextDeadline returns the elapsed time at which an entry is next needed, or
// math.MaxInt64, and a channel that signals if an earlier one appears. It
// serves one caller.
func (r *Replica) NextDeadline() (elapsedUs int64, earlier <-chan struct{}) {
	elapsedUs = math.MaxInt64
	_ = r.View(func(m *fsm.Machine) error { // an unavailable replica has no deadline
		if dueUs, ok := m.NextDeadlineUs(); ok {
			elapsedUs = dueUs
		}
		r.alarmUs.Store(elapsedUs)
		return nil
	})
	return elapsedUs, r.alarmAdvanced
}

func (r *Replica) soundAlarm() {
	if dueUs, ok := r.machine.NextDeadlineUs(); ok && dueUs < r.alarmUs.Load() {
		select {
		case r.alarmAdvanced <- struct{}{}:
		default:
		}
	}
}
