package store

import (
	"slices"

	"holdfast/core/value"
	"holdfast/core/waiters"
)

// Those who wait on a stream stand in two lines. Plain readers are served while
// the key holds a stream. A group's consumers also hear when it no longer does.
const (
	readerSpace   = waiters.Space(value.KindStream)
	consumerSpace = readerSpace | 0x40
)

var noStream value.Stream

// Stream returns a stream.
func (v *View) Stream(name string) (*value.StreamView, error) {
	s, err := look(v, name, &noStream)
	return &s.StreamView, err
}

// EditStream opens a stream, and ends the editing of any other collection.
func (tx *Tx) EditStream(name string, adding int) (*value.Stream, error) {
	tx.settle()
	return open[value.Stream](tx, name, adding)
}

// WaitToRead is WaitForKeys for streams. What runs again is args, in which the
// handler has fixed whatever meant "from now on".
func (tx *Tx) WaitToRead(names, args []string, timeoutMs int64) {
	tx.wait = Wait{Space: readerSpace, Names: names, Args: args, TimeoutMs: timeoutMs}
}

// WaitToConsume is WaitForKeys for streams, and also ends with a stream or one of its groups.
func (tx *Tx) WaitToConsume(names []string, timeoutMs int64) {
	tx.wait = Wait{Space: consumerSpace, Names: names, TimeoutMs: timeoutMs}
}

// IsPinned reports whether a waiter's command may differ from what its client sent.
func IsPinned(w *waiters.Waiter) bool { return w.Space == readerSpace }

// putEdited enters a collection that was there before. Most edits of a stream are
// a group's bookkeeping, and must not cost a pass through all who wait.
func (tx *Tx) putEdited(k key) {
	s, impact := tx.store, value.OnWatchers|value.OnReaders
	if stream, ok := k.value.(*value.Stream); ok {
		impact = stream.Impact()
	}
	if impact&value.OnWatchers == 0 {
		if s.dbs[tx.db].put(s.epoch, k); impact&value.OnReaders != 0 {
			s.wakeConsumers(tx.db, k.Name())
		}
		return
	}
	woken := len(s.woken)
	if tx.put(tx.db, k); impact&value.OnReaders == 0 {
		s.woken = s.woken[:woken]
	}
}

// wakeConsumers is called for every key that changes or goes.
func (s *Store) wakeConsumers(db int, name string) {
	line := waiters.Line{DB: db, Space: consumerSpace, Name: name}
	if head := s.waiters.Head(line); head != nil {
		i, _ := slices.BinarySearch(head.Names, name)
		line.Name = head.Names[i] // name may be borrowed
		s.wake(line)
	}
}

// wakeAllConsumers is called for a database whose keys all go.
func (s *Store) wakeAllConsumers(db int) {
	if s.swept[db].consumers {
		return
	}
	s.swept[db].consumers = true
	for w := range s.waiters.All() {
		if w.DB == db && w.Space == consumerSpace {
			s.woken = slices.AppendSeq(s.woken, w.Lines())
		}
	}
}

// offerToAll serves a stream's line, in which each waits for something else, so
// that none may hold up those behind it. Serving adds no entry: one pass is
// enough, however often the line was woken.
func (s *Store) offerToAll(line waiters.Line, serve func(*waiters.Waiter)) {
	if s.offered[line] || line.Space == readerSpace && !s.canServe(line) {
		return
	}
	if s.offered == nil {
		s.offered = make(map[waiters.Line]bool)
	}
	s.offered[line] = true
	for _, w := range s.waiters.InLine(line) {
		serve(w)
	}
}
