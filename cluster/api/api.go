// Package api holds the types in which the server and the cluster talk, so
// that the server needs to know nothing of Raft.
package api

import (
	"errors"
	"time"
)

// Each error's text is the reply that the client gets. Clients search an
// error's whole text for the codes that they retry on, so ErrUncertain must
// contain none of those.
var (
	ErrTryAgain  = errors.New("TRYAGAIN no leader is reachable; the command was not applied")
	ErrLoading   = errors.New("LOADING Redis is loading the dataset in memory")
	ErrUncertain = errors.New("UNCERTAIN this node lost touch with the majority before the write was confirmed; it applies once or not at all")
	ErrStopping  = errors.New("TRYAGAIN this node is stopping; the command was not applied")
)

// A Request is a run of consecutive commands from one connection.
type Request struct {
	Commands []byte // one or more of wire.AppendCommand; borrowed until the request is answered
	Write    bool   // whether any of the commands may change something
}

// A Result answers the first Ran commands of a Request. The run ends early
// when its replies grow large or a command has to wait. The commands after
// that have not run, and the caller sends them again.
type Result struct {
	Ran     int    // at least 1, unless Waiter is set
	Replies []byte // Ran replies in the form of package reply; read-only
	Waiter  Waiter // if not nil, command number Ran (from 0) has lined up to wait
	Pops    []Pop  // in the order of their commands
}

// A Pop is a blocking pop that took elements without having to wait.
type Pop struct {
	Command int // its number in the request, from 0
	// PutBack returns the elements to their key. It may be called once, and only
	// if the client cannot have got them.
	PutBack func()
}

// A Waiter is a command that stands in the cluster's line of waiters. Its
// time-out, if it has one, runs on the cluster's clock.
type Waiter interface {
	// Done is closed once Outcome can be called.
	Done() <-chan struct{}
	// Outcome returns the command's reply, or one of this package's errors.
	Outcome() ([]byte, error)
	// Interrupt takes the command out of the line. Done follows: with the
	// reply if it had been served first, else with ErrStopping.
	Interrupt()
	// Abandon says that the client has gone, and cannot have got the reply. The
	// command leaves the line. If it has been served, before or after Done, its
	// lock is released or the elements that it popped go back.
	Abandon()
}

// Role is a member's part in Raft.
type Role string

// The roles.
const (
	Leader   Role = "leader"
	Follower Role = "follower"
	// Candidate stands for election. Only a node's own Status shows it.
	Candidate Role = "candidate"
	Learner   Role = "learner" // gets the log, and has no vote yet
)

// A Member is one row of RAFT NODES.
type Member struct {
	ID        string `json:"id"`
	Role      Role   `json:"role"`
	Addr      string `json:"addr"` // where clients connect
	PeerAddr  string `json:"peer_addr"`
	Reachable bool   `json:"reachable"` // from the node that was asked
	Lag       uint64 `json:"lag"`       // log entries behind the longest log
}

// A Digest is a hash of one member's whole state.
type Digest struct {
	ID   string
	Hash string
}

// Status is what a node knows of itself without asking another.
type Status struct {
	ID        string
	ClusterID string // empty until the node belongs to a cluster
	Role      Role   // empty until the node is a member
	Leader    string // empty if none is known
	Loading   bool   // commands get ErrLoading
	Serving   bool   // the node is in touch with a leader that takes its commands
	Listed    bool   // Sentinel is in use, and may have sent clients to this node
	Voters    int

	Term          uint64
	LastIndex     uint64
	CommitIndex   uint64
	AppliedIndex  uint64
	SnapshotIndex uint64

	ElectionTimeout time.Duration
	MemoryBytes     int64 // of this node's replica, by the state machine's own accounting
	Counts

	MaxMemoryBytes     int64 // 0 if there is no limit
	SmallestVoterBytes int64 // its whole memory; 0 until that is known
}
