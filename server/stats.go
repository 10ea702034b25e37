package server

import (
	"bytes"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"holdfast/cluster/histogram"
	"holdfast/core"
	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/wire"
)

// stats counts what this node's own clients have done.
type stats struct {
	blocked atomic.Int64

	// CONFIG RESETSTAT clears the rest.
	accepted, rejected, overflowed    atomic.Int64
	commands, inputBytes, outputBytes atomic.Int64
	tallies                           map[*command.Info]*tally // of every command and subcommand; the map never changes
	errors                            errorCounts
	pace                              pace         // of commands
	expiredBefore                     atomic.Int64 // keys, at the last reset
	evicted                           atomic.Int64 // clients, for hoarding buffers
}

// A tally counts the uses of one command.
type tally struct {
	info                           *command.Info
	calls, nanos, rejected, failed atomic.Int64
	latency                        histogram.Histogram
}

func newTallies() map[*command.Info]*tally {
	tallies := map[*command.Info]*tally{}
	for _, info := range core.Commands() {
		tallies[info] = &tally{info: info}
		for i := range info.Subcommands {
			sub := &info.Subcommands[i]
			tallies[sub] = &tally{info: sub}
		}
	}
	return tallies
}

func (s *stats) reset() {
	zero(&s.accepted, &s.rejected, &s.overflowed, &s.evicted, &s.commands, &s.inputBytes, &s.outputBytes)
	for _, t := range s.tallies {
		zero(&t.calls, &t.nanos, &t.rejected, &t.failed)
		t.latency.Reset()
	}
	s.pace.reset()
	s.errors.reset()
}

func zero(figures ...*atomic.Int64) {
	for _, figure := range figures {
		figure.Store(0)
	}
}

func (t *tally) countFailure(answer []byte) {
	if isError(answer) {
		t.failed.Add(1)
	}
}

// countQueued counts a data command that ran inside EXEC, which is charged its time.
func (s *stats) countQueued(of *tally, answer []byte) {
	s.commands.Add(1)
	of.calls.Add(1)
	of.countFailure(answer)
	s.errors.count(answer)
}

// countTransaction counts the queued commands, if the first of the replies says that they ran.
func (s *stats) countTransaction(queued []*tally, replies []byte) {
	if r := wire.NewReader(replies); reply.Next(&r).Kind == reply.Array {
		for _, of := range queued {
			s.countQueued(of, nextReply(&r))
		}
	}
}

// An error's code counts only toward the total if it is too long, or one too many.
const (
	maxErrorCodes     = 128
	maxErrorCodeBytes = 32
)

// errorCounts counts error replies by their code.
type errorCounts struct {
	total atomic.Int64

	mu     sync.Mutex
	byCode map[string]int64
}

// count counts the first of the replies, if it is an error.
func (e *errorCounts) count(replies []byte) {
	if !isError(replies) {
		return
	}
	r := wire.NewReader(replies)
	code, _, _ := bytes.Cut(reply.Next(&r).Text, []byte(" "))
	e.mu.Lock()
	defer e.mu.Unlock()
	e.total.Add(1)
	if e.byCode == nil {
		e.byCode = map[string]int64{}
	}
	if len(code) <= maxErrorCodeBytes && (len(e.byCode) < maxErrorCodes || e.byCode[string(code)] > 0 || slices.Contains(ownErrorCodes, string(code))) {
		e.byCode[string(code)]++
	}
}

func (e *errorCounts) read() map[string]int64 {
	e.mu.Lock()
	defer e.mu.Unlock()
	return maps.Clone(e.byCode)
}

func (e *errorCounts) reset() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.total.Store(0)
	e.byCode = nil
}
