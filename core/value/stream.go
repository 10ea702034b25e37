package value

import (
	"encoding/binary"
	"iter"
	"unsafe"

	"holdfast/core/tree"
)

// Accounted sizes. An entry also counts its ID and its strings with their lengths.
const (
	entryBytes  = 32
	streamBytes = 64 // beyond collectionBytes
)

// An Entry holds in one allocation its ID, the number of its strings, and each
// of those after its length.
type Entry struct{ idKey }

func newEntry(id StreamID, namesAndValues []string) Entry {
	var digits [binary.MaxVarintLen64]byte
	size := idKeyBytes + binary.PutUvarint(digits[:], uint64(len(namesAndValues)))
	for _, s := range namesAndValues {
		size += binary.PutUvarint(digits[:], uint64(len(s))) + len(s)
	}
	b := binary.AppendUvarint(id.appendKey(make([]byte, 0, size)), uint64(len(namesAndValues)))
	for _, s := range namesAndValues {
		b = append(binary.AppendUvarint(b, uint64(len(s))), s...)
	}
	return Entry{idKey(unsafe.String(unsafe.SliceData(b), len(b)))}
}

func cutLength(s string) (length int, rest string) {
	n, width := binary.Uvarint(unsafe.Slice(unsafe.StringData(s), len(s)))
	return int(n), s[width:]
}

// Size returns the number of names and values, and a little more than their bytes.
func (e Entry) Size() (count, bytes int) {
	count, rest := cutLength(string(e.idKey[idKeyBytes:]))
	return count, len(rest)
}

// NamesAndValues yields each field's name, then its value.
func (e Entry) NamesAndValues() iter.Seq[string] {
	return func(yield func(string) bool) {
		_, rest := cutLength(string(e.idKey[idKeyBytes:]))
		for rest != "" {
			n, s := cutLength(rest)
			if rest = s[n:]; !yield(s[:n]) {
				return
			}
		}
	}
}

func (e Entry) bytes() int { return entryBytes + len(e.idKey) }

// StreamHistory is what a stream remembers of entries that it may no longer have.
type StreamHistory struct {
	LastID       StreamID // no entry has a larger one
	MaxDeletedID StreamID // trimming does not count
	Added        int64
}

// A StreamView looks at a Stream.
type StreamView struct {
	entries tree.Sorted[Entry]
	groups  tree.Sorted[Group] // by name alone
	history StreamHistory
}

// Len returns the number of entries.
func (s *StreamView) Len() int { return s.entries.Len() }

// History returns the stream's counters.
func (s *StreamView) History() StreamHistory { return s.history }

// FirstID returns the ID of the first entry, or the zero ID.
func (s *StreamView) FirstID() StreamID {
	if s.Len() == 0 {
		return StreamID{}
	}
	return s.At(0).ID()
}

// At returns the entry of that rank.
func (s *StreamView) At(rank int) Entry { return s.entries.At(rank) }

// Find returns an entry, and the rank that it has or would take.
func (s *StreamView) Find(id StreamID) (e Entry, rank int, found bool) { return findID(&s.entries, id) }

// Between returns the ranks [from, to) of the entries from first to last, both included.
func (s *StreamView) Between(first, last StreamID) (from, to int) {
	return ranksBetween(&s.entries, first, last)
}

// Range yields the entries whose ranks are in [from, to), the last first if backward.
func (s *StreamView) Range(from, to int, backward bool) iter.Seq[Entry] {
	return s.entries.Range(from, to, backward)
}

// Impact is the set of those whom the changes to a stream concern. As in Redis,
// the bookkeeping of groups concerns nobody.
type Impact int

// The impacts.
const (
	OnWatchers Impact = 1 << iota // its entries have changed
	OnReaders                     // one that waits may now have an answer
	onNobody   Impact = 0
)

// A Stream is a log of entries with rising IDs, and the groups that consume it.
// Unlike other collections, it may be empty.
type Stream struct {
	StreamView
	ledger
	impact Impact
}

// Kind implements Value.
func (s *Stream) Kind() Kind { return KindStream }

// Bytes implements Value.
func (s *Stream) Bytes() int64 { return streamBytes + s.ledger.Bytes() }

// Open implements Collection.
func (s *Stream) Open(epoch tree.Epoch) {
	s.ledger.Open(epoch)
	s.impact = onNobody
}

// Impact returns that of the changes since Open.
func (s *Stream) Impact() Impact { return s.impact }

func (s *Stream) change(impact Impact, deltaBytes int) {
	s.impact |= impact
	s.note(deltaBytes)
}

// Add appends an entry, whose ID is after the history's last.
func (s *Stream) Add(id StreamID, namesAndValues []string) {
	e := newEntry(id, namesAndValues)
	s.entries.Insert(s.epoch, s.Len(), id.Ms, e)
	s.history.LastID = id
	s.history.Added++
	s.change(OnWatchers|OnReaders, e.bytes())
}

// Remove deletes an entry, and reports whether it was there.
func (s *Stream) Remove(id StreamID) bool {
	e, found := s.entries.Remove(s.epoch, id.Ms, id.key().Name())
	if found {
		if s.history.MaxDeletedID.Before(id) {
			s.history.MaxDeletedID = id
		}
		s.change(OnWatchers, -e.bytes())
	}
	return found
}

// Trim deletes the first count entries.
func (s *Stream) Trim(count int) {
	for e := range s.Range(0, count, false) {
		s.change(OnWatchers, -e.bytes())
	}
	s.entries.Delete(s.epoch, 0, count)
}

// SetHistory replaces the counters. No entry may be after h.LastID.
func (s *Stream) SetHistory(h StreamHistory) {
	if h != s.history {
		s.history = h
		s.change(onNobody, 0)
	}
}

// Vanishes reports whether a key that held c would cease to exist.
func Vanishes(c Collection) bool { return c.Len() == 0 && c.Kind() != KindStream }
