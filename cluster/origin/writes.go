package origin

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"holdfast/cluster/api"
	"holdfast/core/wire"
	"holdfast/fsm/batch"
)

// An idle node acknowledges its last results only if they are large, since
// that costs a commit.
const (
	tidyBytes = 64 << 10
	tidyDelay = 500 * time.Millisecond
)

// ErrForgetful reports that the cluster knows of a later life of this node than
// its data folder does.
var ErrForgetful = errors.New("the data folder is an old copy, or a copy of it runs elsewhere: empty it and start the node again to rejoin")

// A flight is a batch that has been handed to a leader and not yet answered.
type flight struct {
	number      uint64
	calls       []*call
	withdrawals int // how many of the Origin's it holds
	revocations int // likewise
	sentThrough Session
	began       time.Time
	bytes       int
}

func (o *Origin) queueWrite(c *call) {
	if o.writes = append(o.writes, c); len(o.writes) == 1 && o.flight == nil {
		wake(o.wakeWrites)
	}
}

func (o *Origin) oweBatch() {
	o.owesBatch = true
	wake(o.wakeWrites)
}

func (o *Origin) sendWrites() {
	var payload []byte // of the flight
	for o.await(o.wakeWrites) {
		o.mu.Lock()
		if o.flight == nil {
			payload = reuse(payload)
			if o.session != nil && (len(o.writes) > 0 || o.owesBatch) && o.writers.lets(time.Now()) {
				payload = o.startFlight(payload)
			}
		}
		session, f := o.session, o.flight
		due := session != nil && f != nil && f.sentThrough != session
		if due {
			f.sentThrough = session
		}
		o.mu.Unlock()
		if due {
			_ = session.Propose(f.number, payload) // the next session carries it again
		}
	}
}

func (o *Origin) startFlight(payload []byte) []byte {
	o.number++
	o.flight = &flight{number: o.number, withdrawals: len(o.withdrawals), revocations: len(o.revocations)}
	o.owesBatch, o.keptBytes = false, 0
	payload = batch.AppendHeader(payload, batch.Header{
		SeenOutcomes: o.seenOutcomes, Withdrawals: o.withdrawals,
		PopReceipts: true, Answered: o.answered, Revocations: o.revocations,
	})
	o.flight.calls, payload = takeRuns(&o.writes, nil, payload)
	o.flight.began, o.flight.bytes = time.Now(), len(payload)
	return payload
}

// Answered implements batch.Receiver.
func (o *Origin) Answered(number uint64, results []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if number > o.number {
		o.fatal(ErrForgetful)
	}
	f := o.flight
	if f == nil || f.number != number {
		return // heard before, or given up
	}
	o.flight, o.fenced, o.answered = nil, false, number
	o.noteCommit(f)
	o.withdrawals = slices.Delete(o.withdrawals, 0, f.withdrawals)
	o.revocations = slices.Delete(o.revocations, 0, f.revocations)
	wake(o.wakeFlush)
	o.noteKept(len(results))
	o.writers.judge(len(f.calls), len(o.writes))
	waiters := len(o.waiters) // those that join them are not answered yet
	postponed := o.answer(f.calls, results, number)
	o.writers.answered(len(f.calls)-len(postponed)-(len(o.waiters)-waiters), time.Now())
	if o.writes = slices.Insert(o.writes, 0, postponed...); len(o.writes) > 0 || o.owesBatch {
		wake(o.wakeWrites)
	}
}

// answer hands out the results of a batch, whose number is zero if it held reads.
// It returns the calls that had to wait for another batch.
func (o *Origin) answer(calls []*call, results []byte, number uint64) (postponed []*call) {
	in := wire.NewReader(results)
	for i, c := range calls {
		result := batch.ReadResult(&in)
		switch {
		case in.Err() != nil:
			o.fatal(fmt.Errorf("the leader's results cannot be read: %w", in.Err()))
			c.fail(api.ErrUncertain)
		case result.Ran == 0 && !result.Waiting && !c.leaving():
			postponed = append(postponed, c)
		case c.waiter != nil:
			o.linedUpAgain(c.waiter, result, batch.Waiter(number, i))
		default:
			c.result, c.pops = api.Result{Ran: result.Ran, Replies: result.Replies}, result.Pops
			if result.Waiting {
				c.result.Waiter = o.newWaiter(c.run.Commands, result.Ran, batch.Waiter(number, i))
			}
			c.done <- struct{}{}
		}
	}
	return postponed
}

func (o *Origin) abandonFlight() {
	f := o.flight
	if f == nil {
		return
	}
	o.flight, o.fenced, o.owesBatch = nil, true, true
	for i, c := range f.calls {
		if !c.write {
			c.fail(o.refusal)
			continue
		}
		// The batch may have applied, and any of its runs may have lined up. What
		// they popped goes back, since the next batch will not name this one as answered.
		o.withdraw(batch.Waiter(f.number, i), true)
		c.fail(api.ErrUncertain)
	}
}

func (o *Origin) noteKept(bytes int) {
	if o.keptBytes += bytes; o.keptBytes > tidyBytes {
		o.tidy.Reset(tidyDelay)
	}
}

func (o *Origin) acknowledgeIfLarge() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.keptBytes > tidyBytes {
		o.oweBatch()
	}
}
