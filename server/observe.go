package server

import (
	"slices"
	"strings"
	"time"

	"holdfast/cluster/histogram"
)

// Figures are the counters behind INFO, for those who read them another way.
type Figures struct {
	Version string
	Uptime  time.Duration

	Clients, MaxClients, Blocked, Subscribers int64
	Accepted, Rejected, Overflowed, Evicted   int64
	InputBytes, OutputBytes, BufferBytes      int64

	Commands []CommandFigures // of those that have been used, by name
	// Errors counts error replies: under each of Holdfast's own codes, and the rest,
	// which a script may have made up, under OtherErrors.
	Errors map[string]int64
}

// CommandFigures count the uses of a command or a subcommand.
type CommandFigures struct {
	Name                    string
	Calls, Failed, Rejected int64
	Latency                 histogram.Reading // in nanoseconds
}

// OtherErrors stands for any error code that is not Holdfast's own.
const OtherErrors = "other"

var ownErrorCodes = []string{
	"BUSYGROUP", "ERR", "EXECABORT", "EXHAUSTED", "FENCED", "LOADING", "MASTERDOWN", "NOAUTH", "NOGROUP", "NOPERM",
	"NOPROTO", "NOSCRIPT", "OOM", "TRYAGAIN", "UNBLOCKED", "UNCERTAIN", "WRONGPASS", "WRONGTYPE",
}

// Figures reads the counters.
func (s *Server) Figures() Figures {
	f := Figures{
		Version: s.config.Version, Uptime: s.uptime(),
		Clients: int64(s.clients()), MaxClients: s.maxClients.Load(),
		Blocked: s.stats.blocked.Load(), Subscribers: int64(len(s.connections(isSubscriber))),
		Accepted: s.stats.accepted.Load(), Rejected: s.stats.rejected.Load(), Overflowed: s.stats.overflowed.Load(),
		InputBytes: s.stats.inputBytes.Load(), OutputBytes: s.stats.outputBytes.Load(),
		Evicted: s.stats.evicted.Load(), BufferBytes: int64(s.buffers.UsedBytes()),
		Errors: s.stats.errors.byOwnCode(),
	}
	for _, t := range s.stats.tallies {
		if calls, rejected := t.calls.Load(), t.rejected.Load(); calls > 0 || rejected > 0 {
			f.Commands = append(f.Commands, CommandFigures{t.info.Name, calls, t.failed.Load(), rejected, t.latency.Read()})
		}
	}
	slices.SortFunc(f.Commands, func(a, b CommandFigures) int { return strings.Compare(a.Name, b.Name) })
	return f
}

func (e *errorCounts) byOwnCode() map[string]int64 {
	e.mu.Lock()
	defer e.mu.Unlock()
	counts := map[string]int64{OtherErrors: e.total.Load()}
	for _, code := range ownErrorCodes {
		counts[code] = e.byCode[code]
		counts[OtherErrors] -= e.byCode[code]
	}
	return counts
}

// noteLatency gives each command of a trip the whole of its time, which is how
// long its client waited. A pipeline of one command is counted at once.
func noteLatency(steps []step, took time.Duration) {
	for first, i := 0, 1; i <= len(steps); i++ {
		if i == len(steps) || steps[i].tally != steps[first].tally {
			steps[first].tally.latency.Add(int64(took), i-first)
			first = i
		}
	}
}

func (r *run) endsWith(of *tally) bool { return !r.empty() && r.steps[len(r.steps)-1].tally == of }
