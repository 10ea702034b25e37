package peer

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
)

// protocolVersion covers the handshake and all that the channels carry.
const protocolVersion = 2

// A Channel is what a link is for. Each link has a connection of its own, so
// that a large transfer on one never delays a heartbeat on another.
type Channel string

// The channels.
const (
	Raft    Channel = "raft"    // Raft's own calls
	Forward Channel = "forward" // a node's commands on their way to the leader
	Term    Channel = "term"    // the check that precedes reads
	Control Channel = "control" // health, time and administration
	// Gate is for forming and joining. It alone is open to any holder of the
	// secret; the others need the acceptor's cluster and instance.
	Gate Channel = "gate"
)

// A RefusalError is why a node turned a link down.
type RefusalError string

// The refusals.
const (
	ErrRemoved       RefusalError = "it says that this node was removed from the cluster"
	ErrOtherCluster  RefusalError = "it belongs to another cluster"
	ErrOtherInstance RefusalError = "another node, or another data folder, is at that address"
	ErrNotReady      RefusalError = "it is still starting"
	ErrOtherVersion  RefusalError = "it speaks another version of the peer protocol"
)

func (r RefusalError) Error() string { return string(r) }

// A hello opens a link, once TLS has shown that both ends hold the secret.
type hello struct {
	Version int
	Channel Channel
	Call
}

// A Call says who dials, and whom it means to reach.
type Call struct {
	Cluster   string
	From      Member
	To        ID
	HasLeader bool // the caller is in touch with one
}

// A welcome answers a hello.
type welcome struct {
	Refusal RefusalError
	From    Member
}

func send[M hello | welcome](w io.Writer, message M) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	if len(body) > math.MaxUint16 {
		return errors.New("the node's addresses are too long")
	}
	_, err = w.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(body))), body...))
	return err
}

// receive reads no further than the message, since the rest is the channel's.
func receive[M hello | welcome](r io.Reader) (message M, err error) {
	var length [2]byte
	if _, err := io.ReadFull(r, length[:]); err != nil {
		return message, err
	}
	body := make([]byte, binary.BigEndian.Uint16(length[:]))
	if _, err := io.ReadFull(r, body); err != nil {
		return message, err
	}
	err = json.Unmarshal(body, &message)
	return message, err
}
