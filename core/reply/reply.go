// Package reply is the form that a command's answer has inside Holdfast.
//
// A reply is made once, on every replica, and may be kept in a snapshot, sent
// to another node or repeated to another client. So it knows nothing of RESP:
// it records what the answer is, and the client's own node renders it in that
// client's protocol version. Replies are self-delimiting and can be
// concatenated.
package reply

import (
	"encoding/binary"

	"holdfast/core/wire"
)

// Kind says what an element of a reply is. The values are stored in snapshots.
type Kind byte

// The kinds, with their RESP2 and RESP3 forms where those differ.
const (
	Status    Kind = 1  // a simple string
	Error     Kind = 2  // text that starts with its code, such as "ERR"
	Int       Kind = 3  // an integer
	Bulk      Kind = 4  // a binary-safe string
	Double    Kind = 5  // a bulk string; a double
	Verbatim  Kind = 6  // a bulk string; verbatim text
	Null      Kind = 7  // the null bulk string; null
	NullArray Kind = 8  // the null array; null
	Array     Kind = 9  // Len elements follow
	Set       Kind = 10 // Len elements follow: an array; a set
	Map       Kind = 11 // Len pairs follow: a flat array; a map
	Pairs     Kind = 12 // Len pairs follow: a flat array; an array of two-element arrays
	Keyed     Kind = 13 // Len pairs follow: an array of two-element arrays; a map
)

// A Writer builds replies. The zero value is ready to use.
type Writer struct {
	Buf []byte
	// Steps adds up the work of commands that can cost far more than their
	// arguments and replies. It is the same on every replica.
	Steps int
	// LimitBytes is how large a handler may make its reply.
	LimitBytes int
}

// OK writes the status "OK".
func (w *Writer) OK() { w.Status("OK") }

// Status writes a simple string.
func (w *Writer) Status(text string) { w.Buf = wire.AppendBytes(w.start(Status), text) }

// Error writes an error, whose text starts with its code.
func (w *Writer) Error(text string) { w.Buf = wire.AppendBytes(w.start(Error), text) }

// Int writes an integer.
func (w *Writer) Int(n int64) { w.Buf = wire.AppendInt(w.start(Int), n) }

// Bool writes the integer 1 or 0.
func (w *Writer) Bool(b bool) {
	if b {
		w.Int(1)
	} else {
		w.Int(0)
	}
}

// Bulk writes a binary-safe string.
func (w *Writer) Bulk(b []byte) { w.Buf = wire.AppendBytes(w.start(Bulk), b) }

// BulkString writes a binary-safe string.
func (w *Writer) BulkString(s string) { w.Buf = wire.AppendBytes(w.start(Bulk), s) }

// OpenBulk starts a string of n bytes, which the caller then appends to Buf.
func (w *Writer) OpenBulk(n int) { w.Buf = wire.AppendUint(w.start(Bulk), uint64(n)) }

// Double writes a floating-point number.
func (w *Writer) Double(f float64) { w.Buf = wire.AppendFloat(w.start(Double), f) }

// Verbatim writes text that is meant to be shown as it is.
func (w *Writer) Verbatim(text string) { w.Buf = wire.AppendBytes(w.start(Verbatim), text) }

// Null writes a missing value.
func (w *Writer) Null() { w.Buf = w.start(Null) }

// NullArray writes a missing array.
func (w *Writer) NullArray() { w.Buf = w.start(NullArray) }

// Array starts an array of n elements.
func (w *Writer) Array(n int) { w.SetLen(w.Open(Array), n) }

// Set starts a set of n elements.
func (w *Writer) Set(n int) { w.SetLen(w.Open(Set), n) }

// Map starts a map of n keys, each followed by its value.
func (w *Writer) Map(n int) { w.SetLen(w.Open(Map), n) }

// Pairs starts a list of n pairs, such as members with their scores.
func (w *Writer) Pairs(n int) { w.SetLen(w.Open(Pairs), n) }

// A Header is the place of an aggregate whose length is still to be set.
type Header int

// Open starts an aggregate whose length SetLen gives later.
func (w *Writer) Open(kind Kind) Header {
	w.Buf = append(w.start(kind), 0, 0, 0, 0)
	return Header(len(w.Buf) - lenBytes)
}

// SetLen gives an opened aggregate its length.
func (w *Writer) SetLen(h Header, n int) { binary.LittleEndian.PutUint32(w.Buf[h:], uint32(n)) }

const lenBytes = 4

func (w *Writer) start(kind Kind) []byte { return append(w.Buf, byte(kind)) }

// An Element is a scalar, or the header of an aggregate.
type Element struct {
	Kind  Kind
	Text  []byte  // of Status, Error, Bulk and Verbatim
	Int   int64   // of Int
	Float float64 // of Double
	Len   int     // of Array, Set, Map, Pairs and Keyed
}

// Children returns how many replies follow e as its contents.
func (e Element) Children() int {
	if e.Kind == Map || e.Kind == Pairs || e.Kind == Keyed {
		return 2 * e.Len
	}
	return e.Len
}

// Next reads one element.
func Next(r *wire.Reader) Element {
	e := Element{Kind: Kind(r.Byte())}
	switch e.Kind {
	case Status, Error, Bulk, Verbatim:
		e.Text = r.Bytes()
	case Int:
		e.Int = r.Int()
	case Double:
		e.Float = r.Float()
	case Truth, BigNumber, Formatted:
		e.readScripted(r)
	case Null, NullArray:
	case Array, Set, Map, Pairs, Keyed:
		if b := r.Take(lenBytes); b != nil {
			e.Len = int(binary.LittleEndian.Uint32(b))
		}
	default:
		r.Fail()
	}
	return e
}
