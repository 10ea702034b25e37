package server

import (
	"errors"
	"sync/atomic"

	"holdfast/cluster/api"
	"holdfast/core/command"
	"holdfast/core/reply"
)

var errUnblocked = errors.New("UNBLOCKED client unblocked via CLIENT UNBLOCK")

// A wait is a connection's time in the cluster's line.
type wait struct {
	waiter    api.Waiter
	unblocked atomic.Int32  // 0, or how CLIENT UNBLOCK wants it answered
	over      chan struct{} // closed once the connection has an outcome, or has abandoned it
}

const (
	asTimedOut int32 = iota + 1
	withError
)

// unblock takes the command out of the line, and reports whether that came
// before anything else could end the wait. Other connections call it.
func (w *wait) unblock(how int32) bool {
	if !w.unblocked.CompareAndSwap(0, how) {
		return false
	}
	w.waiter.Interrupt()
	select {
	case <-w.waiter.Done():
	case <-w.over:
	}
	select {
	case <-w.waiter.Done():
		_, err := w.waiter.Outcome()
		return errors.Is(err, api.ErrStopping)
	default:
		return false
	}
}

// outcome returns the reply to a command whose waiter is done.
func (w *wait) outcome(info *command.Info) []byte {
	answer, err := w.waiter.Outcome()
	var out reply.Writer
	switch how := w.unblocked.Load(); {
	case err == nil:
		return answer
	case how == 0 || !errors.Is(err, api.ErrStopping):
		out.Error(failureOf(mayWrite(info), err).Error())
	case how == withError:
		out.Error(errUnblocked.Error())
	case info.Group == "coordination":
		out.Null()
	default:
		out.NullArray()
	}
	return out.Buf
}

// await sends the reply of a command that waits, unless the client goes first.
func (c *conn) await(waiter api.Waiter, of *tally) (answered bool) {
	w := &wait{waiter: waiter, over: make(chan struct{})}
	c.profile.command.Store(of.info)
	c.profile.wait.Store(w)
	c.server.stats.blocked.Add(1)
	defer c.socket.endReadAhead() // not before the reply, which would wait for that
	if c.flush(); c.err == nil {
		if c.hasLargeBuffer() {
			c.shrink()
			c.share.Set(c.bufferBytes())
		}
		c.fail(c.awaitOutcome(waiter))
	}
	if c.err != nil {
		waiter.Abandon()
	}
	c.server.stats.blocked.Add(-1)
	c.profile.wait.Store(nil)
	close(w.over)
	if c.err != nil {
		return false
	}
	answer := w.outcome(of.info)
	of.countFailure(answer)
	c.render(answer)
	if len(c.out) > 0 && c.write() == 0 {
		waiter.Abandon() // once any of the reply is written, the client may have it
	}
	return c.err == nil
}

// awaitOutcome returns nil once the waiter is done. It leaves the socket reading ahead.
// As in Redis, a client that half-closes while it waits has gone.
func (c *conn) awaitOutcome(waiter api.Waiter) error {
	gone := c.socket.startReadAhead()
	draining := c.server.draining.Done()
	for {
		select {
		case <-waiter.Done():
			if c.socket.hungUp() { // which the read-ahead may have yet to see
				return errClientGone
			}
			return nil
		case <-gone: // also when the client is killed or Shutdown gives up, since both close the socket
			return errClientGone
		case <-draining:
			waiter.Interrupt()
			draining = nil
		}
	}
}
