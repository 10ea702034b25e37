// Package batch defines what a node sends to the state machine for its
// clients, and what it gets back.
//
// A node is the origin of its clients' commands. Consecutive commands of one
// connection form a run, and all the runs that wait at a node form a batch. An
// origin has one batch under way at a time and numbers them in order, so the
// next batch also acknowledges the results of the last.
package batch

import (
	"encoding/binary"

	"holdfast/core/wire"
)

// An Origin is one life of one member's process.
type Origin struct {
	Member string
	Boot   uint64 // rises durably with each start
}

// A Header is what a batch says before its runs.
type Header struct {
	// SeenOutcomes acknowledges the origin's outcomes up to this number. It
	// takes effect after Withdrawals, which may still need one of them.
	SeenOutcomes uint64
	Withdrawals  []Withdrawal
}

// A Withdrawal takes a waiter out of the line. Repeating it is harmless.
type Withdrawal struct {
	Waiter uint64
	// ClientGone says that nobody will hear the waiter's outcome, so a grant
	// that it got before the withdrawal is taken back.
	ClientGone bool
}

// AppendHeader starts a batch.
func AppendHeader(dst []byte, h Header) []byte {
	dst = wire.AppendUint(dst, h.SeenOutcomes)
	dst = wire.AppendUint(dst, uint64(len(h.Withdrawals)))
	for _, w := range h.Withdrawals {
		dst = wire.AppendBool(wire.AppendUint(dst, w.Waiter), w.ClientGone)
	}
	return dst
}

// ReadHeader reads what AppendHeader wrote.
func ReadHeader(r *wire.Reader) Header {
	h := Header{SeenOutcomes: r.Uint()}
	for range r.Count() {
		h.Withdrawals = append(h.Withdrawals, Withdrawal{Waiter: r.Uint(), ClientGone: r.Bool()})
	}
	return h
}

// A Run is consecutive commands of one connection.
type Run struct {
	// WaitedMs is set when a waiter that was evicted lines up again.
	WaitedMs int64
	Commands []byte
}

// AppendRun adds a run to a batch.
func AppendRun(dst []byte, run Run) []byte {
	return wire.AppendBytes(wire.AppendInt(dst, run.WaitedMs), run.Commands)
}

// ReadRun reads what AppendRun wrote.
func ReadRun(r *wire.Reader) Run { return Run{WaitedMs: r.Int(), Commands: r.Bytes()} }

const runBits = 16

// MaxRuns is the most runs that a batch holds.
const MaxRuns = 1 << runBits

// Waiter returns the id under which a run of a batch waits, if it has to. Both
// ends derive it, so an origin can withdraw a waiter that it never heard of.
func Waiter(batch uint64, run int) uint64 { return batch<<runBits | uint64(run) }

// A Result answers one run. A batch is answered by its runs' results, in order.
type Result struct {
	Ran     int    // how many of the run's commands have run; none, if the batch had no room left
	Waiting bool   // whether the next one has lined up
	Replies []byte // one for each command that has run
}

// ResultPrefixBytes is the room to leave before a run's replies, so that they
// can be written in place. FinishResult fills it in.
const ResultPrefixBytes = 16

// FinishResult completes a result: its prefix, followed by its replies.
func FinishResult(result []byte, ran int, waiting bool) {
	progress := uint64(ran) << 1
	if waiting {
		progress |= 1
	}
	binary.LittleEndian.PutUint64(result, progress)
	binary.LittleEndian.PutUint64(result[8:], uint64(len(result)-ResultPrefixBytes))
}

// ReadResult reads what FinishResult completed.
func ReadResult(r *wire.Reader) Result {
	progress := r.Word()
	return Result{Ran: int(progress >> 1), Waiting: progress&1 == 1, Replies: r.Take(r.Word())}
}

// An Outcome ends a waiter's wait. An origin's outcomes are numbered from 1
// and kept until it acknowledges them.
type Outcome struct {
	Number uint64
	Waiter uint64
	Reply  []byte // empty if the waiter was taken out of the line unserved
	// Command, if not empty, is what an evicted waiter must send to line up again,
	// in place of its own: one in which "from now on" still means what it did.
	Command []byte
}

// A Receiver is told, in order, what the log brings for one origin. It must
// not block, and may keep the bytes but not change them.
type Receiver interface {
	// Answered gives the results of a batch. It precedes the outcomes of that
	// batch's waiters.
	Answered(number uint64, results []byte)
	// Decided gives an outcome.
	Decided(Outcome)
}
