package store

import (
	"holdfast/core/value"
	"holdfast/core/waiters"
)

// A Wait is a command's wish to be run again once it can be served.
type Wait struct {
	Space     waiters.Space
	Names     []string // borrowed
	Args      []string // borrowed; if not nil, the command to run again instead of this one
	Tag       string   // borrowed; if not empty, it takes the place of the waiter that has it
	TimeoutMs int64    // 0: without end
}

// NoWait is the time-out of a command whose time is up at once.
const NoWait = -1

// WaitForKeys asks that the command wait until one of the keys holds a value of
// that kind. The handler changes nothing, and writes the reply of a time-out.
// Whether the command then waits is up to whoever runs it.
func (tx *Tx) WaitForKeys(kind value.Kind, names []string, timeoutMs int64) {
	tx.wait = Wait{Space: waiters.Space(kind), Names: names, TimeoutMs: timeoutMs}
}

// RefuseToWait makes any wait that the command has asked for time out at once.
func (tx *Tx) RefuseToWait() { tx.wait.TimeoutMs = NoWait }

// Waiters returns the waiters, for looking only.
func (s *Store) Waiters() *waiters.Room { return &s.waiters }

// AddWaiter lines up a copy of w: in the place of displaced, which has just been
// removed, or at the back if that is nil.
func (s *Store) AddWaiter(w waiters.Waiter, displaced *waiters.Waiter) {
	if displaced != nil {
		s.waiters.AddInPlaceOf(s.epoch, w, displaced)
	} else {
		s.waiters.Add(s.epoch, w)
	}
}

// RemoveWaiter takes a waiter out of its lines.
func (s *Store) RemoveWaiter(w *waiters.Waiter) { s.waiters.Remove(s.epoch, w) }

// ServeWaiters goes through the lines that changes have woken, in the order of
// those changes, and offers each head to serve for as long as its key or lock has
// what it wants. Serving may wake more lines. If serve leaves a waiter in its place,
// the rest of that line waits too, except on a stream.
func (s *Store) ServeWaiters(serve func(*waiters.Waiter)) {
	for i := 0; i < len(s.woken); i++ { //nolint:intrange // serving appends to it
		line := s.woken[i]
		if line.Space == readerSpace || line.Space == consumerSpace {
			s.offerToAll(line, serve)
			continue
		}
		for head := s.waiters.Head(line); head != nil && head != s.serving && s.canServe(line); head = s.waiters.Head(line) {
			s.serving = head
			serve(head)
		}
		s.serving = nil
	}
	clear(s.woken)
	s.woken, s.offered = s.woken[:0], nil
	clear(s.swept[:])
}

// A sweep notes that all waiters of a database have been woken, so that a
// transaction that flushes or swaps again and again lists them only once.
type sweep struct{ consumers, everyone bool }

func (s *Store) wake(line waiters.Line) {
	if s.waiters.Head(line) != nil {
		s.woken = append(s.woken, line)
	}
}

func (s *Store) canServe(line waiters.Line) bool {
	if line.Space == lockSpace {
		return s.hasRoom(line)
	}
	view := s.View(line.DB, s.now, 0)
	info, found := view.Info(line.Name)
	return found && waiters.Space(info.Kind) == line.Space
}
