package value

import (
	"cmp"
	"encoding/binary"
	"math"
	"strconv"

	"holdfast/core/tree"
)

// A StreamID names an entry of a stream. No entry has the zero ID.
type StreamID struct{ Ms, Seq uint64 }

// MaxStreamID is after all others.
var MaxStreamID = StreamID{math.MaxUint64, math.MaxUint64}

// Compare orders IDs as cmp.Compare does numbers.
func (id StreamID) Compare(other StreamID) int {
	return cmp.Or(cmp.Compare(id.Ms, other.Ms), cmp.Compare(id.Seq, other.Seq))
}

// Before reports whether id is smaller than other.
func (id StreamID) Before(other StreamID) bool { return id.Compare(other) < 0 }

// IsZero reports whether id is 0-0.
func (id StreamID) IsZero() bool { return id == StreamID{} }

// Next returns the ID after id, if there is one.
func (id StreamID) Next() (next StreamID, ok bool) {
	if id.Seq++; id.Seq == 0 {
		id.Ms++
	}
	return id, !id.IsZero()
}

// Previous returns the ID before id, if there is one.
func (id StreamID) Previous() (previous StreamID, ok bool) {
	if id.Seq--; id.Seq == math.MaxUint64 {
		id.Ms--
	}
	return id, id != MaxStreamID
}

// MaxStreamIDBytes is the length of the longest ID as text.
const MaxStreamIDBytes = 41

// Append appends the ID as text.
func (id StreamID) Append(dst []byte) []byte {
	return strconv.AppendUint(append(strconv.AppendUint(dst, id.Ms, 10), '-'), id.Seq, 10)
}

const idKeyBytes = 16

// An idKey starts with an ID in big-endian form. In a tree, the milliseconds are
// its prefix and the sequence number is its name, which puts it in the IDs' order.
type idKey string

func (id StreamID) appendKey(dst []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, id.Ms), id.Seq)
}

func (id StreamID) key() idKey { return idKey(id.appendKey(make([]byte, 0, idKeyBytes))) }

// Name implements tree.Named.
func (k idKey) Name() string { return string(k[idKeyBytes/2 : idKeyBytes]) }

// ID returns the ID.
func (k idKey) ID() StreamID {
	b := []byte(k[:idKeyBytes])
	return StreamID{binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[idKeyBytes/2:])}
}

func findID[T tree.Named](t *tree.Sorted[T], id StreamID) (item T, rank int, found bool) {
	return t.Find(id.Ms, id.key().Name())
}

// ranksBetween returns [from, to) for the items from first to last, both included.
func ranksBetween[T tree.Named](t *tree.Sorted[T], first, last StreamID) (from, to int) {
	_, from, _ = findID(t, first)
	_, to, found := findID(t, last)
	if found {
		to++
	}
	return from, max(from, to)
}
