package value

import (
	"unsafe"

	"holdfast/core/record"
)

// A Text is a string that can grow. Its bytes never change.
type Text struct{ bytes []byte }

// Kind implements Value.
func (t Text) Kind() Kind { return KindString }

// Bytes implements Value.
func (t Text) Bytes() int64 { return int64(len(t.bytes)) }

// Encode implements Value.
func (t Text) Encode(w *record.Writer) { w.String(t.String()) }

// String returns the contents without copying them.
func (t Text) String() string { return unsafe.String(unsafe.SliceData(t.bytes), len(t.bytes)) }

// Append returns t followed by s, in amortised O(len(s)). The result takes over
// t's spare room: t can still be read, but must not be appended to again.
func (t Text) Append(s string) Text { return Text{append(t.bytes, s...)} }

// Join returns a followed by b in one new allocation. The + operator would
// return one of them, which may be borrowed, if the other were empty.
func Join(a, b string) string {
	joined := append(append(make([]byte, 0, len(a)+len(b)), a...), b...)
	return unsafe.String(unsafe.SliceData(joined), len(joined))
}
