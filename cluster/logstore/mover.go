package logstore

import (
	"cmp"
	"time"
)

// runMover is the only writer of Bolt while the store is open. It takes turns
// between moving and sweeping, so that neither starves the other, and has no
// timer running while the journal is drained.
func (s *Store) runMover() {
	var (
		idleCheck     <-chan time.Time // nil while none is due
		checkedSerial uint64           // the last record when idleCheck was set
		isIdle        bool
	)
	always := make(chan struct{})
	close(always)
	for s.writable() == nil {
		var sweepOn <-chan struct{}
		swept, err := s.step(isIdle || s.moveIsDue())
		if err != nil {
			_ = s.fail(err)
			return
		}
		if swept {
			sweepOn = always
		}
		if applied, moved := s.progress(); idleCheck == nil && applied > moved {
			idleCheck, checkedSerial = time.After(s.env.idleAfter), applied
		}
		isIdle = false
		select {
		case <-s.stop:
			return
		case <-s.wake:
		case <-sweepOn:
		case <-idleCheck:
			applied, _ := s.progress()
			idleCheck, isIdle = nil, applied == checkedSerial
		}
	}
}

// step moves if told to, then frees one piece of what has been deleted, and
// reports whether there was such a piece. Only the space below the first entry
// is freed: a deleted suffix is overwritten, or the log's start passes it in time.
func (s *Store) step(move bool) (swept bool, err error) {
	if move {
		if err := s.move(); err != nil {
			return false, err
		}
	}
	return s.archive.sweep(s.sweepFloor, s.env.sweepEntries)
}

func (s *Store) moveIsDue() bool { return s.journal.UsedBytes() >= s.env.moveAtBytes }

func (s *Store) progress() (appliedSerial, movedSerial uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.applied.Serial, s.movedSerial
}

// move brings Bolt up to date in one transaction, and frees the journal's space.
func (s *Store) move() error {
	s.mu.Lock()
	upTo := s.applied
	if upTo.Serial == s.movedSerial {
		s.mu.Unlock()
		return nil
	}
	entries, next := s.recent.after(s.movedSerial), s.state.clone()
	s.mu.Unlock()

	next.serial = upTo.Serial
	if err := s.archive.write(entries, &next); err != nil {
		return err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.noteMoved(&next)
	s.recent.trim(s.env.recentBytes, s.movedSerial)
	s.journal.Release(upTo)
	s.roomMade.Broadcast()
	return nil
}

// noteMoved records that Bolt holds the checkpoint.
func (s *Store) noteMoved(at *checkpoint) {
	s.movedSerial = at.serial
	s.sweepFloor = cmp.Or(at.spans.first(), checkpointIndex)
}
