package logstore

import (
	"time"

	"holdfast/cluster/logstore/journal"
)

// electionReserveBytes of the journal are left for stable values, so that
// entries cannot fill it and make a term or a vote wait for Bolt.
const electionReserveBytes = 4 * journal.BlockBytes

// commit makes a change durable and then visible. The caller holds s.writing.
func (s *Store) commit(c *change) error {
	s.payload = c.encode(s.payload[:0])
	needBytes := len(s.payload)
	if c.kind != setValue {
		needBytes += electionReserveBytes
	}
	if err := s.awaitRoom(needBytes); err != nil {
		return err
	}
	began := time.Now()
	end, err := s.journal.Append(s.payload)
	s.Syncs.AddSince(began)
	if err != nil {
		return s.fail(writeFailure(s.journalPath, err))
	}

	s.mu.Lock()
	wasDrained := s.applied.Serial == s.movedSerial
	s.apply(c, end.Serial)
	s.applied = end
	s.mu.Unlock()

	if wasDrained || s.moveIsDue() {
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
	return nil
}

// apply makes the change in a journal record visible. The caller holds s.mu.
func (s *Store) apply(c *change, serial uint64) {
	switch c.kind {
	case storeEntries:
		for _, entry := range c.entries {
			s.state.spans.add(entry.Index, entry.Term)
			s.recent.add(recentEntry{Log: *entry, serial: serial})
		}
	case deleteRange:
		s.state.spans.remove(c.first, c.last)
		s.recent.remove(c.first, c.last)
	case setValue:
		s.state.values[c.key] = c.value
	}
}

func (s *Store) awaitRoom(payloadBytes int) error {
	s.mu.Lock()
	for s.failure == nil && !s.closed && !s.journal.Fits(payloadBytes) {
		s.roomMade.Wait()
	}
	s.mu.Unlock()
	return s.writable()
}

// writable returns the reason why writes are refused, if they are.
func (s *Store) writable() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == nil && s.closed {
		return ErrClosed
	}
	return s.failure
}

// fail stops all writes for good, and returns cause.
func (s *Store) fail(cause error) error {
	s.mu.Lock()
	isFirst := s.failure == nil
	if isFirst {
		s.failure = cause
	}
	s.roomMade.Broadcast()
	s.mu.Unlock()
	if isFirst && s.options.Fatal != nil {
		s.options.Fatal(cause)
	}
	return cause
}
