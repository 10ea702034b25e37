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
	Pops    []Pop  // in the order of their commands
}

// A Pop is a blocking pop that was served without waiting.
type Pop struct {
	Command        int    // its place in the run, from 0
	Receipt, Reply []byte // for a Revocation
}

// AppendPop adds to a result's pops the command whose reply is at [start, end) of the replies.
func AppendPop(pops []byte, command, start, end int, receipt []byte) []byte {
	for _, n := range [...]int{command, start, end} {
		pops = wire.AppendUint(pops, uint64(n))
	}
	return wire.AppendBytes(pops, receipt)
}

// ResultPrefixBytes is the room to leave before a run's replies, so that they
// can be written in place. FinishResult fills it in.
const ResultPrefixBytes = 16

// The first word of a result holds Ran between these two flags.
const (
	isWaiting = 1
	hasPops   = 1 << 63
)

// FinishResult completes the last of the results, whose prefix is at start and is
// followed by its replies. pops is from AppendPop.
func FinishResult(results []byte, start, ran int, waiting bool, pops []byte) []byte {
	progress, replyBytes := uint64(ran)<<1, len(results)-start-ResultPrefixBytes
	if waiting {
		progress |= isWaiting
	}
	if len(pops) > 0 {
		progress |= hasPops
		results = wire.AppendBytes(results, pops)
	}
	binary.LittleEndian.PutUint64(results[start:], progress)
	binary.LittleEndian.PutUint64(results[start+8:], uint64(replyBytes))
	return results
}

// ReadResult reads what FinishResult completed.
func ReadResult(r *wire.Reader) Result {
	progress := r.Word()
	result := Result{Ran: int(progress &^ hasPops >> 1), Waiting: progress&isWaiting != 0, Replies: r.Take(r.Word())}
	if progress&hasPops == 0 {
		return result
	}
	for pops := wire.NewReader(r.Bytes()); pops.More(); {
		command, start, end, receipt := pops.Uint(), pops.Uint(), pops.Uint(), pops.Bytes()
		if pops.Err() != nil || command >= uint64(result.Ran) || start > end || end > uint64(len(result.Replies)) {
			r.Fail()
			return Result{}
		}
		result.Pops = append(result.Pops, Pop{Command: int(command), Receipt: receipt, Reply: result.Replies[start:end]})
	}
	return result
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
	// Receipt, if not empty, lets a Revocation undo what the reply stands for.
	Receipt []byte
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
