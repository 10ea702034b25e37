package server

import "holdfast/core/piecewise"

const (
	// smallBufferBytes is the most that each buffer of an idle connection keeps.
	smallBufferBytes = 4 << 10
	// maxReadBytes is how far a long pipeline of small commands grows the input.
	maxReadBytes = maxRunBytes
)

// An input holds the bytes that were read and not yet parsed.
type input struct {
	buf   []byte
	start int // of the unparsed bytes
}

func (in *input) unparsed() []byte { return in.buf[in.start:] }

// room returns where to read to, and may overwrite what has been parsed.
// declaredBytes is the size that the unfinished frame claims. It only ever
// holds growth back: memory follows the bytes that really came.
func (in *input) room(declaredBytes int) []byte {
	if size := in.nextSize(declaredBytes); size > cap(in.buf) {
		in.resize(size)
	} else if in.start > 0 {
		in.buf, in.start = piecewise.Append(in.buf[:0], in.unparsed()), 0
	}
	return in.buf[len(in.buf):cap(in.buf)]
}

// nextSize returns the size that room would give the buffer.
func (in *input) nextSize(declaredBytes int) int {
	switch size := cap(in.buf); {
	case size == 0:
		return smallBufferBytes
	case len(in.buf) == size && size < maxReadBytes:
		return 4 * size
	case len(in.unparsed()) == size:
		return min(4*size, max(size+size/2, declaredBytes+smallBufferBytes))
	default:
		return size
	}
}

// received adds n bytes that were read into the room.
func (in *input) received(n int) { in.buf = in.buf[:len(in.buf)+n] }

// shrink gives back a buffer that is mostly empty, and leaves its bytes as they are.
func (in *input) shrink() {
	if kept := len(in.unparsed()); cap(in.buf) > smallBufferBytes && kept < cap(in.buf)/8 {
		in.resize(max(2*kept, smallBufferBytes))
	}
}

func (in *input) resize(size int) {
	in.buf, in.start = piecewise.Append(make([]byte, 0, size), in.unparsed()), 0
}
