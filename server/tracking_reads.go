package server

import (
	"slices"
	"strings"
	"sync/atomic"

	"holdfast/cluster/api"
	"holdfast/core"
	"holdfast/core/acl"
	"holdfast/core/command"
	"holdfast/core/receipt"
	"holdfast/core/reply"
	"holdfast/core/wire"
	"holdfast/server/describe"
)

// A tracking is the state of a connection whose client has a cache. Its commands
// come back with receipts. The keys in those are remembered only once the replies
// are written, since an invalidation that came first would be lost on the client.
type tracking struct {
	conn           *conn
	mode           atomic.Pointer[trackingMode]
	redirectBroken atomic.Bool
	reader         atomic.Pointer[acl.User] // whose keys the cache may hold, under BCAST

	// These are the connection's own.
	tracker api.Tracker
	opted   bool              // CLIENT CACHING applies to the next command, or to this transaction
	unsent  []receipt.Receipt // of the replies that are not written yet
}

// remembersReads reports whether the client may cache the reply to the command at hand.
func (t *tracking) remembersReads() bool {
	switch mode := t.mode.Load(); {
	case mode.optIn:
		return t.opted
	case mode.optOut:
		return !t.opted
	default:
		return true // under BCAST too, where an invalidation can overtake the reply as well
	}
}

// tracked asks for a receipt, if the client has a cache on which the command bears.
func (c *conn) tracked(info *command.Info, cmd wire.Command) wire.Command {
	if t := c.tracking; t != nil && (t.remembersReads() || core.NeedsLog(info, cmd.Args)) {
		cmd.Tracking = wire.Tracking{Client: t.tracker.ID(), Reads: t.remembersReads()}
	}
	return cmd
}

// trackedTransaction is tracked for EXEC. CLIENT CACHING inside a transaction runs
// only after the data commands, so all of their reads are remembered.
func (c *conn) trackedTransaction(tx *transaction, cmd wire.Command) wire.Command {
	if t := c.tracking; t != nil {
		optsIn := t.mode.Load().optIn && slices.ContainsFunc(tx.queued, func(of *tally) bool { return of.info.Name == "client|caching" })
		cmd.Tracking = wire.Tracking{Client: t.tracker.ID(), Reads: optsIn || t.remembersReads()}
	}
	return cmd
}

// spendOpting follows each command. As in Redis, CLIENT's own leave the choice standing.
func (c *conn) spendOpting() {
	if c.tracking != nil && !c.tx.open && (c.command == nil || !strings.HasPrefix(c.command.Name, "client|")) {
		c.tracking.opted = false
	}
}

// takeReceipt takes a reply and the receipt after it, and returns the reply, which
// is to be rendered next. By then the invalidations that the command itself has
// caused are queued, so a client that has its reply reads its own write.
func (c *conn) takeReceipt(replies *wire.Reader) []byte {
	answer := nextReply(replies)
	r := receipt.Read(replies)
	if c.fail(replies.Err()); c.err == nil {
		c.tracking.tracker.CatchUp(r)
		c.holdReceipt(r)
	}
	return answer
}

func (c *conn) holdReceipt(r receipt.Receipt) {
	if r.HasReads() && c.replies == repliesOn {
		c.tracking.unsent = append(c.tracking.unsent, r)
	}
}

// rememberReads follows each write to the client.
func (t *tracking) rememberReads() {
	if t == nil {
		return
	}
	for _, r := range t.unsent {
		t.tracker.Remember(r)
	}
	clear(t.unsent)
	t.unsent = t.unsent[:0]
}

// rememberAwaited follows the reply to a command that waited, which has no receipt.
// Of those only XREAD is a read. Its keys count as read long ago.
func (c *conn) rememberAwaited(s *step) {
	if !s.tracked || s.tally.info.Name != "xread" {
		return
	}
	cmd := c.run.command(s)
	if !cmd.Tracking.Reads {
		return
	}
	var reads receipt.Reads
	keys, _ := describe.Keys(s.tally.info, cmd.Args)
	for _, key := range keys {
		reads.Add(string(key.Name), 0)
	}
	var w reply.Writer
	receipt.Write(&w, 0, &reads)
	in := wire.NewReader(w.Buf)
	c.tracking.tracker.Remember(receipt.Read(&in))
}
