package server

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"holdfast/cluster/api"
	"holdfast/core"
	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/wire"
)

var (
	errNestedMulti    = errors.New("ERR MULTI calls can not be nested")
	errExecOutside    = errors.New("ERR EXEC without MULTI")
	errDiscardOutside = errors.New("ERR DISCARD without MULTI")
	errWatchInside    = errors.New("ERR WATCH inside MULTI is not allowed")
	errNotAtomic      = errors.New("ERR Command not allowed inside a transaction")
	errExecAbort      = errors.New("EXECABORT Transaction discarded because of previous errors.")
)

// A transaction is what a connection has gathered for its next EXEC. The
// cluster knows nothing of it until then.
type transaction struct {
	watches   []byte
	unguarded bool // a WATCH failed, so nobody knows whether its keys have changed

	open    bool
	refused bool // a command could not be queued
	db      int  // as the SELECTs queued so far would leave it
	data    []byte
	local   []byte   // the server's own commands, encoded as those in data
	queued  []*tally // of both kinds, in order
}

// queuedOverheadBytes counts toward the limit for each command.
const queuedOverheadBytes = 8

// longReplyBytes is more than the error that would take a reply's place.
const longReplyBytes = 128

func (t *transaction) bytes() int {
	return len(t.watches) + len(t.data) + len(t.local) + queuedOverheadBytes*len(t.queued)
}

// spareBytes is the room that the last transaction left behind.
func (t *transaction) spareBytes() int {
	if t.open {
		return 0
	}
	return max(cap(t.data), queuedOverheadBytes*cap(t.queued))
}

func (t *transaction) shrink() {
	if !t.open {
		t.data, t.queued = nil, nil
	}
}

func (t *transaction) reset() { *t = transaction{data: t.data[:0], queued: t.queued[:0]} }

// refuse dooms the transaction, if one is open, and lets go of its commands.
func (t *transaction) refuse() {
	if t.open {
		t.refused, t.data, t.local, t.queued = true, nil, nil, nil
	}
}

// isQueued reports whether the command waits for EXEC if it comes after MULTI.
func isQueued(info *command.Info) bool {
	switch info.Name {
	case "multi", "exec", "discard", "watch", "quit", "reset":
		return false
	}
	return true
}

// reject answers a command that was not even tried. info is nil if it is unknown.
func (c *conn) reject(info *command.Info, err error) {
	if info != nil {
		c.server.stats.tallies[info].rejected.Add(1)
	}
	if info != nil && info.Name == "exec" {
		c.finishRun()
		c.tx.reset()
		// Clients retry on these codes, which EXEC also gets when its own trip fails.
		if !errors.Is(err, api.ErrTryAgain) && !errors.Is(err, api.ErrLoading) && !errors.Is(err, api.ErrStopping) {
			err = errors.New("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(err.Error(), "ERR "))
		}
	}
	c.tx.refuse()
	c.local.Error(err.Error())
}

func (c *conn) queue(info *command.Info, args [][]byte) {
	t := &c.tx
	size := queuedOverheadBytes
	for _, arg := range args {
		size += len(arg) + 1
	}
	switch {
	case info.Flags.Has(command.NoMulti):
		c.reject(info, errNotAtomic)
		return
	case t.refused:
	case t.bytes()+size > c.server.requestLimit(t.bytes()+size):
		c.reject(info, c.errTransactionTooLarge())
		return
	default:
		t.add(c.server.stats.tallies[info], args)
	}
	c.local.Status("QUEUED")
}

func (t *transaction) add(of *tally, args [][]byte) {
	list := &t.data
	if of.info.Flags.Has(command.Local) {
		list = &t.local
	}
	*list = wire.AppendCommand(*list, wire.Command{DB: t.db, Args: args})
	t.queued = append(t.queued, of)
	if of.info.Name == "select" {
		if db, err := parseDB(args[1]); err == nil {
			t.db = db
		}
	}
}

func (c *conn) errTransactionTooLarge() error {
	return fmt.Errorf("ERR the transaction and its watched keys exceed the limit of %d bytes", c.server.requestLimit(math.MaxInt))
}

func (c *conn) multi([][]byte) error {
	if c.tx.open {
		return errNestedMulti
	}
	c.tx.open, c.tx.db = true, c.db
	c.local.OK()
	return nil
}

func (c *conn) discard([][]byte) error {
	if !c.tx.open {
		return errDiscardOutside
	}
	c.tx.reset()
	c.local.OK()
	return nil
}

// watchKeys joins the run, and so sees the writes before it. takeWatches answers it.
func (c *conn) watchKeys(args [][]byte) error {
	if c.tx.open {
		return errWatchInside
	}
	c.run.add(watchStep, c.server.stats.tallies[c.command], c.asUser(core.Watch(c.db, args[1:])))
	return nil
}

// takeWatches keeps what a WATCH has read, and renders its reply.
func (c *conn) takeWatches(replies *wire.Reader) {
	var w reply.Writer
	switch e := reply.Next(replies); {
	case e.Kind != reply.Bulk:
		c.tx.unguarded = true
		w.Error(string(e.Text))
	case c.tx.bytes()+len(e.Text) > c.server.requestLimit(c.tx.bytes()+len(e.Text)):
		c.tx.unguarded = true
		w.Error(c.errTransactionTooLarge().Error())
	default:
		c.tx.watches = append(c.tx.watches, e.Text...)
		w.OK()
	}
	c.fail(replies.Err())
	c.render(w.Buf)
}

func (c *conn) unwatch([][]byte) error {
	c.tx.watches, c.tx.unguarded = nil, false
	c.local.OK()
	return nil
}

// execJoinsRun reports whether EXEC can share a trip with its neighbours. It
// cannot if it needs a reply from before it, or if the server has work to do
// that depends on its outcome.
func (c *conn) execJoinsRun() bool {
	return !c.run.watching && len(c.tx.local) == 0 && c.tx.bytes() <= maxRunBytes && !c.server.monitors.any()
}

func (c *conn) exec([][]byte) error {
	if !c.tx.open {
		return errExecOutside
	}
	joins := c.execJoinsRun()
	if !joins {
		c.finishRun()
	}
	t := c.tx
	c.tx.reset()
	switch {
	case c.err != nil:
	case t.refused:
		return errExecAbort
	case t.unguarded:
		c.local.NullArray()
	case joins:
		c.run.add(execStep, c.server.stats.tallies[c.command], c.trackedTransaction(&t, c.asUser(core.Transaction(t.watches, t.data))))
		c.run.addQueued(t.queued)
	default:
		return c.execAlone(&t)
	}
	return nil
}

// execAlone has the data commands executed, and then runs the server's own,
// whose replies it splices in at their places.
func (c *conn) execAlone(t *transaction) error {
	c.awaitPrecedences()
	answer, err := c.server.ask(c.trackedTransaction(t, c.asUser(core.Transaction(t.watches, t.data))), true)
	if err != nil {
		return failureOf(anyMayWrite(t.queued), err)
	}
	if c.tracking != nil {
		answer = c.takeReceipt(new(wire.NewReader(answer)))
	}
	replies := wire.NewReader(answer)
	if reply.Next(&replies).Kind != reply.Array {
		c.local.Buf = append(c.local.Buf, answer...)
		return nil
	}
	c.local.Array(len(t.queued))
	data, local := wire.NewReader(t.data), wire.NewReader(t.local)
	var cmd wire.Command
	for _, of := range t.queued {
		start := len(c.local.Buf)
		if of.info.Flags.Has(command.Local) {
			local.Command(&cmd)
			c.callQueued(of.info, cmd.Args)
			if limit := c.server.requestLimit(len(c.local.Buf)); len(c.local.Buf) > limit && len(c.local.Buf)-start > longReplyBytes {
				c.local.Buf = c.local.Buf[:start]
				c.local.Error(fmt.Sprintf("ERR the transaction's replies exceed the limit of %d bytes; this command ran, but its reply is left out", limit))
			}
			c.server.stats.errors.count(c.local.Buf[start:])
			continue
		}
		data.Command(&cmd)
		c.local.Buf = append(c.local.Buf, nextReply(&replies)...)
		c.server.stats.countQueued(of, c.local.Buf[start:])
		c.showMonitors(of.info, cmd)
	}
	c.fail(replies.Err())
	return nil
}
