package raftfix

import (
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

// notable are the beginnings of the informational messages that keep their level.
var notable = []string{"installing snapshot on", "Installed remote snapshot"}

// routine are the beginnings of warnings and errors that are part of normal
// operation, or repeat for as long as a peer is down. Any other keeps its level.
var routine = []string{
	"appendEntries rejected",
	"clearing log suffix",
	"duplicate requestVote",
	"Election timeout reached",
	"failed to appendEntries to",
	"failed to decode incoming command",
	"failed to flush response",
	"failed to heartbeat to",
	"failed to make requestVote RPC",
	"failed to take snapshot", // Compact returns the error
	"heartbeat timeout reached, not part of a stable configuration",
	"no known peers",
	"not part of stable configuration",
	"peer has newer term",
	"previous log term mis-match",
	"rejecting pre-vote request",
	"rejecting vote request",
	"skipping application of old log",
}

// routineCauses make any message routine.
var routineCauses = []error{
	raft.ErrLogNotFound, // compacted, or yet to come; where it is a fault, Raft panics
	raft.ErrRaftShutdown, net.ErrClosed, errDeposed, errPeerRemoved, errSnapshotReplaced,
}

// quietLogger moves Raft's routine messages to the debug level.
type quietLogger struct{ hclog.Logger }

func (l quietLogger) Info(message string, args ...any) {
	l.logIf(beginsWithAny(message, notable), hclog.Info, message, args)
}

func (l quietLogger) Warn(message string, args ...any) {
	l.logIf(!isRoutine(message, args), hclog.Warn, message, args)
}

func (l quietLogger) Error(message string, args ...any) {
	l.logIf(!isRoutine(message, args), hclog.Error, message, args)
}

func (l quietLogger) With(args ...any) hclog.Logger { return quietLogger{l.Logger.With(args...)} }

func (l quietLogger) logIf(visible bool, level hclog.Level, message string, args []any) {
	if !visible {
		level = hclog.Debug
	}
	l.Log(level, message, args...)
}

func isRoutine(message string, args []any) bool {
	if message == "heartbeat timeout reached, starting election" {
		return slices.Contains(args, any(raft.ServerID(""))) // it has lost no leader: every cluster starts so
	}
	// "failed to contact" is about one peer; its longer namesake is about the quorum.
	return message == "failed to contact" || beginsWithAny(message, routine) || slices.ContainsFunc(args, func(arg any) bool {
		err, _ := arg.(error)
		return slices.ContainsFunc(routineCauses, func(cause error) bool { return errors.Is(err, cause) })
	})
}

func beginsWithAny(message string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(message, prefix) })
}
