package server

import (
	"errors"
	"time"

	"holdfast/cluster/api"
	"holdfast/core"
	"holdfast/core/wire"
)

// A run is full at either size, so that no client holds up the others for long.
const (
	maxRunCommands = 1000
	maxRunBytes    = 256 << 10
)

// A run gathers consecutive data commands, which then cost one trip through the
// cluster. Replies that the server made meanwhile, the asides, wait in it for
// their turn.
type run struct {
	commands []byte
	asides   []byte
	steps    []step
	queued   []*tally // the commands inside its transactions
	writes   int      // no command from this one on writes
	watching bool     // it has a WATCH
}

// A step is one command: where it starts, and where the asides that follow it lie.
type step struct {
	kind                        stepKind
	tracked                     bool // its reply is followed by a receipt
	tally                       *tally
	start, asideStart, asideEnd int
	queuedStart, queuedEnd      int
}

type stepKind uint8

// WATCH and EXEC are the server's own commands, each of which leaves an internal one in the run.
const (
	dataStep stepKind = iota
	watchStep
	execStep
)

func (r *run) empty() bool { return len(r.steps) == 0 }

func (r *run) full() bool {
	return len(r.steps)+len(r.queued) >= maxRunCommands || len(r.commands)+len(r.asides) >= maxRunBytes
}

func (r *run) roomBytes() int { return max(cap(r.commands), cap(r.asides)) }

func (r *run) add(kind stepKind, of *tally, cmd wire.Command) {
	r.steps = append(r.steps, step{kind: kind, tracked: cmd.Tracking.Client != 0, tally: of, start: len(r.commands), asideStart: len(r.asides), asideEnd: len(r.asides)})
	r.commands = wire.AppendCommand(r.commands, cmd)
	if kind == execStep || core.NeedsLog(of.info, cmd.Args) {
		r.writes = len(r.steps)
	}
	r.watching = r.watching || kind == watchStep
}

func (r *run) addAside(replies []byte) {
	r.asides = append(r.asides, replies...)
	r.steps[len(r.steps)-1].asideEnd = len(r.asides)
}

// addQueued says what is inside the last step.
func (r *run) addQueued(queued []*tally) {
	last := &r.steps[len(r.steps)-1]
	last.queuedStart, last.queuedEnd = len(r.queued), len(r.queued)+len(queued)
	r.queued = append(r.queued, queued...)
}

func (r *run) asidesAfter(i int) []byte { return r.asides[r.steps[i].asideStart:r.steps[i].asideEnd] }

// from returns the request for command i and those after it.
func (r *run) from(i int) api.Request {
	return api.Request{Commands: r.commands[r.steps[i].start:], Write: i < r.writes}
}

// command decodes a step, for people to read.
func (r *run) command(s *step) (cmd wire.Command) {
	if s.kind != dataStep {
		return wire.Command{Args: [][]byte{[]byte(s.tally.info.Name)}}
	}
	in := wire.NewReader(r.commands[s.start:])
	in.Command(&cmd)
	return cmd
}

func (r *run) reset() {
	*r = run{commands: r.commands[:0], asides: r.asides[:0], steps: r.steps[:0], queued: r.queued[:0]}
}

// runAlone executes a large command without a second buffer, by encoding it
// over its own frame. Each length takes fewer bytes there than in RESP, so no
// argument is overwritten before it has moved. An inline command, for which
// that does not hold, is never this large.
func (c *conn) runAlone(of *tally, cmd wire.Command, frame []byte) {
	c.finishRun()
	own := c.run.commands
	c.run.commands = frame[:0]
	c.run.add(dataStep, of, cmd)
	c.finishRun()
	c.run.commands = own
}

// finishRun executes the run and renders its replies, unless the connection fails.
func (c *conn) finishRun() {
	for next := 0; next < len(c.run.steps) && c.alive(); {
		if next = c.execute(next); next < len(c.run.steps) {
			c.flush()
		}
	}
	c.run.reset()
	c.flushIfLarge()
}

// execute sends the run from command first on, and returns the first that is
// still without a reply.
func (c *conn) execute(first int) (next int) {
	c.publish()
	c.awaitPrecedences()
	began := c.server.uptime()
	result, err := c.fetch(c.run.from(first))
	if err != nil {
		c.stranded = errors.Is(err, api.ErrTryAgain)
		result = c.run.failure(first, err)
	}
	ended := c.server.uptime()
	c.server.stats.pace.mark(ended, &c.server.stats.commands)
	c.noteTrip(c.run.steps[first:first+result.Ran+int(bit(result.Waiter != nil))], ended-began)

	next = first
	for replies := wire.NewReader(result.Replies); next < first+result.Ran && c.err == nil; next++ {
		if next >= c.run.writes && core.WantsLog(replies.Rest()) {
			c.run.writes = next + 1 // the rest only read, and so can run again
			return next
		}
		s, own := &c.run.steps[next], &replies
		if s.tracked && err == nil {
			own = new(wire.NewReader(c.takeReceipt(&replies)))
		}
		if len(result.Pops) > 0 && first+result.Pops[0].Command == next {
			c.holdPop(result.Pops[0])
			result.Pops = result.Pops[1:]
		}
		if c.answer(s, own); c.err == nil {
			c.render(c.run.asidesAfter(next))
		}
	}
	for _, unrendered := range result.Pops {
		unrendered.PutBack()
	}
	if result.Replies = nil; result.Waiter != nil && c.await(result.Waiter, c.run.steps[first+result.Ran].tally) {
		c.rememberAwaited(&c.run.steps[next])
		c.render(c.run.asidesAfter(next))
		next++
	}
	return next
}

// answer renders the next of the replies, which is the step's.
func (c *conn) answer(s *step, replies *wire.Reader) {
	s.tally.countFailure(replies.Rest())
	switch s.kind {
	case watchStep:
		c.takeWatches(replies)
	case execStep:
		c.server.stats.countTransaction(c.run.queued[s.queuedStart:s.queuedEnd], replies.Rest())
		c.renderNext(replies)
	case dataStep:
		c.renderNext(replies)
	}
}

// noteTrip accounts for commands that ran together. Nobody knows what each of
// them cost, so they share the time equally.
func (c *conn) noteTrip(steps []step, took time.Duration) {
	share, calls, monitored := int64(took)/int64(len(steps)), 0, c.server.monitors.any()
	for i := range steps {
		s := &steps[i]
		if s.tally.nanos.Add(share); s.kind != dataStep {
			continue // the rest was done when its handler ran
		}
		calls++
		if s.tally.calls.Add(1); monitored {
			c.showMonitors(s.tally.info, c.run.command(s))
		}
	}
	c.server.stats.commands.Add(int64(calls))
	noteLatency(steps, took)
	if c.server.slowLog.isSlow(took) {
		c.logSlow(steps[0].tally.info, c.run.command(&steps[0]).Args, len(steps)-1, took)
	}
}
