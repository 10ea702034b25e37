package origin

import (
	"slices"
	"time"

	"holdfast/cluster/api"
	"holdfast/core/wire"
	"holdfast/fsm/batch"
)

// A waiter is this node's end of a command in the replicated line. It is in
// Origin.waiters while it has a place there, and in a call while it is on its
// way back after an eviction.
type waiter struct {
	origin  *Origin
	command []byte
	since   time.Time
	done    chan struct{}

	// These are under origin.mu, and final once done is closed.
	id          uint64
	interrupted bool
	abandoned   bool
	reply       []byte
	err         error

	receipt []byte // of reply, until that is revoked; under origin.mu
}

// newWaiter tracks the command that follows the first skip ones of a run.
func (o *Origin) newWaiter(commands []byte, skip int, id uint64) *waiter {
	var cmd wire.Command
	in := wire.NewReader(commands)
	for range skip + 1 {
		in.Command(&cmd)
	}
	cmd.Tracking = wire.Tracking{} // an outcome has no receipt, also if the command lines up again
	command := wire.AppendCommand(nil, cmd)
	w := &waiter{origin: o, command: command, since: time.Now(), done: make(chan struct{}), id: id}
	o.waiters[id] = w
	return w
}

// Decided implements batch.Receiver.
func (o *Origin) Decided(outcome batch.Outcome) {
	const outcomeOverheadBytes = 64
	o.mu.Lock()
	defer o.mu.Unlock()
	if outcome.Number <= o.seenOutcomes {
		return
	}
	o.seenOutcomes = outcome.Number
	o.noteKept(len(outcome.Reply) + len(outcome.Command) + outcomeOverheadBytes)
	w := o.waiters[outcome.Waiter]
	delete(o.waiters, outcome.Waiter)
	switch {
	case w == nil: // abandoned; its withdrawal revokes the outcome, and precedes the acknowledgement
	case len(outcome.Reply) > 0:
		o.writers.answered(1, time.Now())
		w.receipt = outcome.Receipt
		w.finish(outcome.Reply, nil)
	case w.interrupted:
		w.finish(nil, api.ErrStopping)
	case o.refusal != nil:
		w.finish(nil, o.refusal)
	default: // the leader took this node for dead
		if len(outcome.Command) > 0 {
			w.command = outcome.Command
		}
		run := batch.Run{WaitedMs: max(time.Since(w.since).Milliseconds(), 1), Commands: w.command}
		o.queueWrite(&call{run: run, write: true, waiter: w})
	}
}

func (o *Origin) linedUpAgain(w *waiter, result batch.Result, id uint64) {
	switch {
	case result.Ran > 0:
		if len(result.Pops) > 0 {
			w.receipt = result.Pops[0].Receipt
		}
		w.finish(result.Replies, nil)
		w.revokeIfAbandoned()
	case !result.Waiting: // it did not run, and is leaving
		w.finish(nil, api.ErrStopping)
	default:
		if w.id, o.waiters[id] = id, w; w.interrupted || w.abandoned {
			w.leave()
		}
	}
}

func (c *call) leaving() bool { return c.waiter != nil && (c.waiter.interrupted || c.waiter.abandoned) }

func (o *Origin) withdraw(id uint64, clientGone bool) {
	o.withdrawals = append(o.withdrawals, batch.Withdrawal{Waiter: id, ClientGone: clientGone})
	o.oweBatch()
}

func (o *Origin) abandonWaiters() {
	for id, w := range o.waiters {
		o.fenced = true
		o.withdraw(id, true)
		w.finish(nil, api.ErrUncertain)
	}
	clear(o.waiters)
}

func (w *waiter) Done() <-chan struct{}    { return w.done }
func (w *waiter) Outcome() ([]byte, error) { return w.reply, w.err }

func (w *waiter) Interrupt() {
	w.origin.mu.Lock()
	defer w.origin.mu.Unlock()
	w.interrupted = true
	w.leave()
}

func (w *waiter) Abandon() {
	w.origin.mu.Lock()
	defer w.origin.mu.Unlock()
	w.abandoned = true
	w.revokeIfAbandoned()
	w.leave()
}

// revokeIfAbandoned hands back a reply that has arrived, which the cluster may have forgotten by now.
func (w *waiter) revokeIfAbandoned() {
	if w.abandoned && len(w.receipt) > 0 {
		w.origin.revoke(w.receipt, w.reply)
		w.receipt = nil
	}
}

// leave withdraws w from wherever it is. If it is in the batch under way, it
// leaves when that is answered.
func (w *waiter) leave() {
	o := w.origin
	if o.waiters[w.id] == w {
		o.withdraw(w.id, w.abandoned)
		if w.abandoned {
			delete(o.waiters, w.id)
			w.finish(nil, api.ErrStopping)
		}
	} else if i := slices.IndexFunc(o.writes, func(c *call) bool { return c.waiter == w }); i >= 0 {
		o.writes = slices.Delete(o.writes, i, i+1)
		w.finish(nil, api.ErrStopping)
	}
}

func (w *waiter) finish(reply []byte, err error) {
	w.reply, w.err = reply, err
	close(w.done)
}
