// Package wire holds the binary primitives that entries, snapshots, replies
// and peer messages are made of: varints, fixed words and counted bytes.
//
// Writing appends to a slice. Reading goes through a [Reader], which never
// panics or allocates, whatever its input.
package wire

import (
	"encoding/binary"
	"errors"
	"math"

	"holdfast/core/piecewise"
)

// ErrMalformed reports input that ends early, runs on, or holds an impossible value.
var ErrMalformed = errors.New("malformed encoding")

// AppendUint appends v as a varint.
func AppendUint(dst []byte, v uint64) []byte { return binary.AppendUvarint(dst, v) }

// AppendInt appends v as a zigzag varint.
func AppendInt(dst []byte, v int64) []byte { return binary.AppendVarint(dst, v) }

// AppendWord appends v as eight bytes, for values that a varint would not shorten.
func AppendWord(dst []byte, v uint64) []byte { return binary.LittleEndian.AppendUint64(dst, v) }

// AppendFloat appends the exact bits of v.
func AppendFloat(dst []byte, v float64) []byte { return AppendWord(dst, math.Float64bits(v)) }

// AppendBool appends v as one byte.
func AppendBool(dst []byte, v bool) []byte {
	if v {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// AppendBytes appends the length of b, then b.
func AppendBytes[T string | []byte](dst []byte, b T) []byte {
	return piecewise.Append(AppendUint(dst, uint64(len(b))), b)
}

// A Reader takes values off the front of a slice. After the first failure it
// is empty and returns zero values, so a caller checks once, at the end.
type Reader struct {
	rest   []byte
	failed bool
}

// NewReader returns a Reader whose results alias b.
func NewReader(b []byte) Reader { return Reader{rest: b} }

// More reports whether unread bytes remain.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Rest returns the unread bytes, and leaves them unread.
func (r *Reader) Rest() []byte { return r.rest }

// Fail marks the input as malformed.
func (r *Reader) Fail() { r.rest, r.failed = nil, true }

// Err returns ErrMalformed if a read has failed.
func (r *Reader) Err() error {
	if r.failed {
		return ErrMalformed
	}
	return nil
}

// End is like Err, but also objects to unread bytes.
func (r *Reader) End() error {
	if r.More() {
		r.Fail()
	}
	return r.Err()
}

// Take reads the next n bytes.
func (r *Reader) Take(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		r.Fail()
		return nil
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if b := r.Take(1); b != nil {
		return b[0]
	}
	return 0
}

// Bool reads what AppendBool wrote.
func (r *Reader) Bool() bool {
	b := r.Byte()
	if b > 1 {
		r.Fail()
	}
	return b == 1
}

// Uint reads what AppendUint wrote.
func (r *Reader) Uint() uint64 {
	v, n := binary.Uvarint(r.rest)
	if n <= 0 {
		r.Fail()
		return 0
	}
	r.rest = r.rest[n:]
	return v
}

// Int reads what AppendInt wrote.
func (r *Reader) Int() int64 {
	v := r.Uint()
	return int64(v>>1) ^ -int64(v&1)
}

// Count reads the number of items that follow. Each takes at least a byte, so
// a count that passes is safe to allocate for.
func (r *Reader) Count() int {
	n := r.Uint()
	if n > uint64(len(r.rest)) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Word reads what AppendWord wrote.
func (r *Reader) Word() uint64 {
	if b := r.Take(8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

// Float reads what AppendFloat wrote.
func (r *Reader) Float() float64 { return math.Float64frombits(r.Word()) }

// Bytes reads what AppendBytes wrote.
func (r *Reader) Bytes() []byte { return r.Take(r.Uint()) }
