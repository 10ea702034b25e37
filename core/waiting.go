package core

import (
	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/waiters"
	"holdfast/core/wire"
)

// A WaiterID names a command that waits.
type WaiterID = waiters.ID

// A Ticket has what a command needs if it blocks.
type Ticket struct {
	ID WaiterID
	// WaitedMs comes off the time-out of a command that was withdrawn and lines up again.
	// Unless it is 0, the command counts as older than any that waits.
	WaitedMs int64
	// PopReceipts asks for a receipt for each blocking pop that is served: the
	// command itself, or a waiter that it satisfies.
	PopReceipts bool
}

// An Outcome says that a waiter was served or timed out.
type Outcome struct {
	Waiter WaiterID
	Reply  []byte
	// Receipt is empty unless there is something to Revoke should the client be gone.
	Receipt []byte
}

// TakeOutcomes returns those made since the last call, in order. The caller
// owns their bytes; the slice is valid until the next change.
func (s *State) TakeOutcomes() []Outcome {
	taken := s.outcomes
	s.outcomes = nil
	return taken
}

// Withdraw takes a waiter out of line, without an Outcome. Those behind it move
// up, but none is served by that.
func (s *State) Withdraw(id WaiterID) (wasWaiting bool) {
	w := s.store.Waiters().Find(id)
	if w != nil {
		s.store.RemoveWaiter(w)
	}
	return w != nil
}

// PinnedCommand returns the command, encoded, by which a waiter would line up again
// without missing anything. It is nil if the client's own command will do.
func (s *State) PinnedCommand(id WaiterID) []byte {
	w := s.store.Waiters().Find(id)
	if w == nil || !store.IsPinned(w) {
		return nil
	}
	cmd := commandOf(w.Args)
	cmd.DB, cmd.User = w.DB, w.User
	return wire.AppendCommand(nil, cmd)
}

// Waiters returns an origin's waiters, by Serial.
func (s *State) Waiters(origin string) []WaiterID { return s.store.Waiters().OfOrigin(origin) }

// HasWaiters reports whether an origin has any.
func (s *State) HasWaiters(origin string) bool { return s.store.Waiters().HasOrigin(origin) }

// lineUp makes a command wait, unless its time is already up. Of two requests
// with one tag, the older is timed out and the newer has the place.
func (s *State) lineUp(ticket Ticket, cmd wire.Command, args []string, wait store.Wait, timeoutReply []byte) bool {
	w := waiters.Waiter{
		ID: ticket.ID, DB: cmd.DB, User: cmd.User, Args: args, Space: wait.Space, Names: wait.Names, Tag: wait.Tag,
		DeadlineUs: waiters.Forever, TimeoutReply: borrow(timeoutReply),
	}
	if wait.Args != nil {
		w.Args = wait.Args
	}
	rival := s.store.Waiters().Tagged(&w)
	switch {
	case rival == nil:
	case rival.ID == w.ID:
		return true
	case ticket.WaitedMs > 0:
		return false
	default:
		s.timeOut(rival)
	}
	if wait.TimeoutMs != 0 {
		waitedMs := max(ticket.WaitedMs, 0)
		if wait.TimeoutMs <= waitedMs {
			return false
		}
		w.DeadlineUs = s.Now().ElapsedUsAfter(wait.TimeoutMs - waitedMs)
	}
	s.store.AddWaiter(w, rival)
	return true
}

// serveWaiters runs the commands again that the changes so far may satisfy.
func (s *State) serveWaiters(popReceipts bool) {
	servedBytes := 0
	s.headroom.full, s.headroom.serving = false, true // they were admitted when they lined up
	defer func() { s.headroom.serving = false }()
	s.store.ServeWaiters(func(w *waiters.Waiter) {
		var out reply.Writer
		var receipt []byte
		// Resolved anew, because the arguments may have come from a snapshot, and the rights changed.
		switch c, err := s.accept(w.User, w.Args); {
		case err != nil:
			out.Error(err.Error())
		case servedBytes >= s.store.Capacity().LargestBytes() && (c[0].Flags.Has(command.DenyOOM) || c[0].info.Group == "stream"):
			out.Error(errServedTooMuch.Error())
		default:
			if _, waits := s.run(c, w.DB, w.Args, &out); waits {
				return
			}
			if token := s.tx.Issued(); token != 0 {
				receipt = wire.AppendInt(nil, token)
			} else if popReceipts {
				receipt = s.appendPopReceipt(nil, c)
			}
		}
		servedBytes += len(out.Buf)
		s.finish(w, out.Buf, receipt)
	})
}

func (s *State) timeOutWaiters(untilUs int64) {
	room := s.store.Waiters()
	for w := room.DueBy(untilUs); w != nil; w = room.DueBy(untilUs) {
		s.timeOut(w)
	}
}

func (s *State) timeOut(w *waiters.Waiter) { s.finish(w, []byte(w.TimeoutReply), nil) }

func (s *State) finish(w *waiters.Waiter, answer, receipt []byte) {
	s.store.RemoveWaiter(w)
	s.outcomes = append(s.outcomes, Outcome{Waiter: w.ID, Reply: answer, Receipt: receipt})
}
