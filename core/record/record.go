// Package record carries a stream of numbers and strings as a series of
// records. Records are cut by size alone, even in the middle of a string, so
// neither side ever buffers a whole collection.
package record

import (
	"encoding/binary"
	"io"
	"unsafe"

	"holdfast/core/wire"
)

// Bytes is the size of every record but the last.
const Bytes = 64 << 10

// A Writer cuts a stream into records.
type Writer struct {
	buf     []byte // shorter than Bytes between calls
	yield   func([]byte) bool
	stopped bool
}

// NewWriter returns a Writer that lends each record to yield, until that returns false.
func NewWriter(yield func([]byte) bool) *Writer { return &Writer{yield: yield} }

// Stopped reports that the rest of the stream is not wanted.
func (w *Writer) Stopped() bool { return w.stopped }

// Uint writes a number.
func (w *Writer) Uint(v uint64) {
	w.buf = wire.AppendUint(w.buf, v)
	w.spill()
}

// Int writes a number that may be negative.
func (w *Writer) Int(v int64) {
	w.buf = wire.AppendInt(w.buf, v)
	w.spill()
}

// Bool writes a truth value.
func (w *Writer) Bool(v bool) {
	w.buf = wire.AppendBool(w.buf, v)
	w.spill()
}

// Count writes the number of items that follow.
func (w *Writer) Count(n int) { w.Uint(uint64(n)) }

// String writes a string.
func (w *Writer) String(s string) {
	w.Count(len(s))
	for s != "" {
		n := min(len(s), Bytes-len(w.buf))
		w.buf, s = append(w.buf, s[:n]...), s[n:]
		w.spill()
	}
}

// Close hands over the last record.
func (w *Writer) Close() {
	if len(w.buf) > 0 {
		w.emit(len(w.buf))
	}
}

func (w *Writer) spill() {
	if len(w.buf) >= Bytes {
		w.emit(Bytes)
	}
}

func (w *Writer) emit(n int) {
	w.stopped = w.stopped || !w.yield(w.buf[:n:n])
	w.buf = append(w.buf[:0], w.buf[n:]...)
}

// A Reader reads what a Writer wrote. After the first failure it returns zero
// values. It allocates for the bytes that it has seen, never for a claimed length.
type Reader struct {
	rest   []byte
	next   func() ([]byte, bool)
	failed bool
}

// NewReader returns a Reader of the records that next lends it.
func NewReader(next func() ([]byte, bool)) *Reader { return &Reader{next: next} }

// Require marks the stream as malformed unless ok, and returns Sound.
func (r *Reader) Require(ok bool) bool {
	r.failed = r.failed || !ok
	return !r.failed
}

// Sound reports that nothing has failed so far.
func (r *Reader) Sound() bool { return !r.failed }

// More reports whether anything is left to read.
func (r *Reader) More() bool { return r.fill() }

// End returns wire.ErrMalformed if anything has failed or is left unread.
func (r *Reader) End() error {
	if !r.Require(!r.fill()) {
		return wire.ErrMalformed
	}
	return nil
}

// fill reports whether there is a byte to read.
func (r *Reader) fill() bool {
	for more := !r.failed; more; r.rest, more = r.next() {
		if len(r.rest) > 0 {
			return true
		}
	}
	return false
}

// ReadByte implements io.ByteReader.
func (r *Reader) ReadByte() (byte, error) {
	if !r.Require(r.fill()) {
		return 0, io.ErrUnexpectedEOF
	}
	b := r.rest[0]
	r.rest = r.rest[1:]
	return b, nil
}

// Uint reads a number.
func (r *Reader) Uint() uint64 {
	if v, n := binary.Uvarint(r.rest); n > 0 && r.Sound() {
		r.rest = r.rest[n:]
		return v
	}
	v, err := binary.ReadUvarint(r) // it may go on in the next record
	if !r.Require(err == nil) {
		return 0
	}
	return v
}

// Int reads a number that may be negative.
func (r *Reader) Int() int64 {
	v, err := binary.ReadVarint(r)
	if !r.Require(err == nil) {
		return 0
	}
	return v
}

// Bool reads a truth value.
func (r *Reader) Bool() bool {
	v := r.Uint()
	return r.Require(v <= 1) && v == 1
}

// Each reads a count and calls item that often, or until the stream fails.
func (r *Reader) Each(item func()) {
	for n := r.Uint(); n > 0 && r.Sound(); n-- {
		item()
	}
}

// Borrow reads a string into *scratch. It is valid until scratch is used again.
func (r *Reader) Borrow(scratch *[]byte) string {
	b := (*scratch)[:0]
	for missing := r.Uint(); missing > 0 && r.Require(r.fill()); {
		n := min(missing, uint64(len(r.rest)))
		b, r.rest, missing = append(b, r.rest[:n]...), r.rest[n:], missing-n
	}
	*scratch = b
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Text reads a string that the caller may keep.
func (r *Reader) Text() string { return r.Borrow(new([]byte)) }
