package server

import (
	"holdfast/cluster/api"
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
	writes   int // no command from this one on writes
}

// A step is one command: where it starts, and where the asides that follow it lie.
type step struct{ start, asideStart, asideEnd int }

func (r *run) empty() bool { return len(r.steps) == 0 }

func (r *run) full() bool {
	return len(r.steps) >= maxRunCommands || len(r.commands)+len(r.asides) >= maxRunBytes
}

func (r *run) roomBytes() int { return max(cap(r.commands), cap(r.asides)) }

func (r *run) add(cmd wire.Command, write bool) {
	r.steps = append(r.steps, step{len(r.commands), len(r.asides), len(r.asides)})
	r.commands = wire.AppendCommand(r.commands, cmd)
	if write {
		r.writes = len(r.steps)
	}
}

func (r *run) addAside(replies []byte) {
	r.asides = append(r.asides, replies...)
	r.steps[len(r.steps)-1].asideEnd = len(r.asides)
}

func (r *run) asidesAfter(i int) []byte { return r.asides[r.steps[i].asideStart:r.steps[i].asideEnd] }

// from returns the request for command i and those after it.
func (r *run) from(i int) api.Request {
	return api.Request{Commands: r.commands[r.steps[i].start:], Write: i < r.writes}
}

func (r *run) reset() { *r = run{commands: r.commands[:0], asides: r.asides[:0], steps: r.steps[:0]} }

// runAlone executes a large command without a second buffer, by encoding it
// over its own frame. Each length takes fewer bytes there than in RESP, so no
// argument is overwritten before it has moved. An inline command, for which
// that does not hold, is never this large.
func (c *conn) runAlone(cmd wire.Command, write bool, frame []byte) {
	c.finishRun()
	own := c.run.commands
	c.run.commands = frame[:0]
	c.run.add(cmd, write)
	c.finishRun()
	c.run.commands = own
}

// finishRun executes the run and renders its replies, unless the connection fails.
func (c *conn) finishRun() {
	for next := 0; next < len(c.run.steps) && c.err == nil; {
		if next = c.execute(next); next < len(c.run.steps) {
			c.flush()
		}
	}
	c.run.reset()
}

// execute sends the run from command first on, and returns the first that is
// still without a reply.
func (c *conn) execute(first int) (next int) {
	next = first
	result, err := c.server.backend.Execute(c.run.from(first))
	if err != nil {
		for ; next < len(c.run.steps); next++ {
			c.renderError(err)
			c.render(c.run.asidesAfter(next))
		}
		return next
	}
	c.server.stats.commands.Add(int64(result.Ran))
	for replies := wire.NewReader(result.Replies); next < first+result.Ran && c.err == nil; next++ {
		if c.renderNext(&replies); c.err == nil {
			c.render(c.run.asidesAfter(next))
		}
	}
	if result.Waiter != nil && c.await(result.Waiter) {
		c.render(c.run.asidesAfter(next))
		next++
	}
	return next
}

// await renders the reply of a command that waits, unless the client goes first.
func (c *conn) await(waiter api.Waiter) (answered bool) {
	c.server.stats.commands.Add(1)
	c.server.stats.blocked.Add(1)
	if c.flush(); c.err == nil {
		if c.hasLargeBuffer() {
			c.shrink()
		}
		c.fail(c.watch(waiter))
	}
	if c.err != nil {
		waiter.Abandon()
	}
	c.server.stats.blocked.Add(-1)
	if c.err != nil {
		return false
	}
	if outcome, err := waiter.Outcome(); err != nil {
		c.renderError(err)
	} else {
		c.render(outcome)
	}
	return c.err == nil
}

// watch returns nil once the waiter is done.
func (c *conn) watch(waiter api.Waiter) error {
	gone := c.socket.startReadAhead()
	defer c.socket.endReadAhead()
	draining := c.server.draining.Done()
	for {
		select {
		case <-waiter.Done():
			return nil
		case <-gone: // also when Shutdown gives up, since it closes the socket
			return errClientGone
		case <-draining:
			waiter.Interrupt()
			draining = nil
		}
	}
}
