// Package piecewise copies data that may be huge without stalling the process.
//
// Go cannot interrupt one copy, and the garbage collector stops every goroutine
// while it waits for the last. Copying 512 MiB into fresh memory can take
// seconds, in which a node would send no heartbeat. So these copy in pieces.
package piecewise

import (
	"runtime"
	"slices"
	"strings"
	"unsafe"
)

const (
	pieceBytes = 1 << 20
	// framingBytes of a large buffer stay free, so that a plain append of a
	// length or a line end does not move it.
	framingBytes = 64
	// A buffer doubles until it grows by doublingBytes, and later grows by a quarter.
	doublingBytes = 4 << 20
)

// Make returns an empty buffer that Append can add n bytes to without moving it.
func Make(n int) []byte {
	if n > pieceBytes {
		n += framingBytes
	}
	return make([]byte, 0, n)
}

// Grow is slices.Grow.
func Grow(dst []byte, n int) []byte {
	need := len(dst) + n
	if need <= pieceBytes {
		return slices.Grow(dst, n)
	}
	if need+framingBytes <= cap(dst) {
		return dst
	}
	return Append(Make(max(need, cap(dst)+max(cap(dst)/4, min(cap(dst), doublingBytes)))), dst)
}

// Append is append. The data may lie further on in dst's own array.
func Append[T string | []byte](dst []byte, data T) []byte {
	if len(dst)+len(data) > pieceBytes {
		dst = Grow(dst, len(data))
	}
	for len(data) > pieceBytes {
		dst, data = append(dst, data[:pieceBytes]...), data[pieceBytes:]
		runtime.Gosched()
	}
	return append(dst, data...)
}

// Clone is strings.Clone.
func Clone(s string) string {
	if len(s) <= pieceBytes {
		return strings.Clone(s)
	}
	return unsafe.String(unsafe.SliceData(Append(nil, s)), len(s))
}
