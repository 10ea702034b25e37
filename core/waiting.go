package core

import (
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/waiters"
)

// A WaiterID names a command that waits.
type WaiterID = waiters.ID

// A Ticket has what a command needs if it must wait.
type Ticket struct {
	ID WaiterID
	// WaitedMs comes off the time-out of a command that was withdrawn and lines up again.
	WaitedMs int64
}

// An Outcome says that a waiter was served or timed out.
type Outcome struct {
	Waiter WaiterID
	Reply  []byte
	// Receipt is empty unless there is something to take back should the client be gone.
	Receipt []byte
}

// TakeOutcomes returns those made since the last call, in order. The caller
// owns their bytes; the slice is valid until the next change.
func (s *State) TakeOutcomes() []Outcome {
	taken := s.outcomes
	s.outcomes = nil
	return taken
}

// Withdraw takes a waiter out of line, without an Outcome.
func (s *State) Withdraw(id WaiterID) (wasWaiting bool) {
	w := s.store.Waiters().Find(id)
	if w != nil {
		s.store.RemoveWaiter(w)
	}
	return w != nil
}

// Waiters returns an origin's waiters, by Serial.
func (s *State) Waiters(origin string) []WaiterID { return s.store.Waiters().OfOrigin(origin) }

// HasWaiters reports whether an origin has any.
func (s *State) HasWaiters(origin string) bool { return s.store.Waiters().HasOrigin(origin) }

// lineUp makes a command wait, unless its time is already up.
func (s *State) lineUp(ticket Ticket, db int, args []string, wait store.Wait, timeoutReply []byte) bool {
	deadlineUs := int64(waiters.Forever)
	if wait.TimeoutMs > 0 {
		leftMs := wait.TimeoutMs - max(ticket.WaitedMs, 0)
		if leftMs <= 0 {
			return false
		}
		deadlineUs = s.Now().ElapsedUsAfter(leftMs)
	}
	s.store.AddWaiter(waiters.Waiter{
		ID: ticket.ID, DB: db, Args: args, Space: wait.Space, Names: wait.Names,
		DeadlineUs: deadlineUs, TimeoutReply: borrow(timeoutReply),
	})
	return true
}

// serve runs a waiter's command again.
func (s *State) serve(w *waiters.Waiter) {
	// Through resolve, because the arguments may have come from a snapshot.
	args := make([][]byte, len(w.Args))
	for i, arg := range w.Args {
		args[i] = []byte(arg)
	}
	var out reply.Writer
	if spec, err := resolve(args); err != nil {
		out.Error(err.Error())
	} else if _, waits := s.run(spec, w.DB, w.Args, &out); waits {
		return
	}
	s.finish(w, out.Buf)
}

func (s *State) timeOutWaiters() {
	room := s.store.Waiters()
	for w := room.NextToTimeOut(); w != nil && w.DeadlineUs <= s.Now().ElapsedUs; w = room.NextToTimeOut() {
		s.finish(w, []byte(w.TimeoutReply))
	}
}

func (s *State) finish(w *waiters.Waiter, answer []byte) {
	s.store.RemoveWaiter(w)
	s.outcomes = append(s.outcomes, Outcome{Waiter: w.ID, Reply: answer})
}
