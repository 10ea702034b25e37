package value

import (
	"bytes"
	"iter"
	"strings"
	"unsafe"

	"holdfast/core/piecewise"
	"holdfast/core/record"
	"holdfast/core/tree"
)

const (
	// MaxTextBytes is the length of the longest string.
	MaxTextBytes = 512 << 20
	// PageBytes is the unit in which a Text is stored, and copied on write.
	PageBytes = 4096
)

// Any page that is all one or the other takes no memory. Neither ever changes.
var (
	zeros = make([]byte, PageBytes)
	ones  = bytes.Repeat([]byte{0xff}, PageBytes)
)

// A page holds the start of its stretch of a Text. The rest is zeros.
type page struct {
	index int
	data  []byte
	epoch tree.Epoch // in which data may be altered, unless it is ones
}

func (page) Name() string { return "" }

// A TextView looks at a string. It is valid until the string is changed, but
// the strings that it returns never change.
type TextView struct {
	length int
	short  string            // all of it, if it has no pages yet
	pages  tree.Sorted[page] // by index; just those that are not all zeros
}

// ShortText returns a view of a string shorter than PageBytes, without copying it.
func ShortText(s string) TextView { return TextView{length: len(s), short: s} }

// StoredBytes returns about how much of the string is not blank. It depends on the contents alone.
func (t *TextView) StoredBytes() int { return len(t.short) + t.pages.Len()*PageBytes }

// Len returns the length in bytes.
func (t *TextView) Len() int { return t.length }

func (t *TextView) page(index int) []byte {
	if index == 0 && t.short != "" {
		return asBytes(t.short)
	}
	p, _, _ := t.pages.Find(uint64(index), "")
	return p.data
}

// stored yields the pages that may hold something but zeros, by index.
func (t *TextView) stored() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		if t.short != "" {
			yield(0, t.page(0))
		}
		for p := range t.pages.All() {
			if !yield(p.index, p.data) {
				return
			}
		}
	}
}

// piece lends the first of the bytes at [from, to), as many as lie together.
func (t *TextView) piece(from, to int) (piece []byte, blank bool) {
	data, start := t.page(from/PageBytes), from%PageBytes
	if blank = start >= len(data); blank {
		data = zeros
	}
	return data[start:min(len(data), start+to-from)], blank
}

// AppendRange appends the bytes at [from, to) to dst. Those past the end are zeros.
func (t *TextView) AppendRange(dst []byte, from, to int) []byte {
	dst = piecewise.Grow(dst, to-from)
	for from < to {
		piece, _ := t.piece(from, to)
		dst, from = append(dst, piece...), from+len(piece)
	}
	return dst
}

// Head returns the string, cut off at limit bytes.
func (t *TextView) Head(limit int) string {
	if limit = min(limit, t.length); t.short != "" {
		return t.short[:limit]
	}
	return asString(t.AppendRange(nil, 0, limit))
}

// String returns all of the string, which costs a copy unless it is short.
func (t *TextView) String() string { return t.Head(t.length) }

// A Text is a string that is changed in place, a page at a time. A shallow
// copy, once opened in a new epoch, is independent of its original.
type Text struct {
	TextView
	epoch tree.Epoch
}

// OpenText returns a Text that takes the place of the one that view shows.
func OpenText(view TextView, epoch tree.Epoch) Text {
	t := Text{TextView{length: view.length, pages: view.pages}, epoch}
	t.Write(0, view.short)
	return t
}

// Kind implements Value.
func (t *Text) Kind() Kind { return KindString }

// Bytes implements Value. Zeros count, whether they are stored or not.
func (t *Text) Bytes() int64 { return int64(t.length) }

// Extend adds zeros until the string is at least that long, in O(1).
func (t *Text) Extend(length int) { t.length = max(t.length, length) }

// Write puts s at an offset, and extends the string as far as that takes.
func (t *Text) Write(offset int, s string) {
	t.Extend(offset + len(s))
	for rest := asBytes(s); len(rest) > 0; {
		index, start := offset/PageBytes, offset%PageBytes
		part := rest[:min(len(rest), PageBytes-start)]
		switch {
		case bytes.Equal(part, ones):
			t.pages.Put(t.epoch, uint64(index), page{index: index, data: ones})
		case !isBlank(part) || start < len(t.page(index)):
			data := t.own(index, start+len(part))
			if copy(data[start:], part); isBlank(part) && isBlank(data) {
				t.pages.Remove(t.epoch, uint64(index), "")
			}
		}
		offset, rest = offset+len(part), rest[len(part):]
	}
}

// own returns at least length bytes of a page, to be altered.
func (t *Text) own(index, length int) []byte {
	_, rank, found := t.pages.Find(uint64(index), "")
	if !found {
		t.pages.Insert(t.epoch, rank, uint64(index), page{index: index})
	}
	p := t.pages.Edit(t.epoch, rank)
	length = max(length, len(p.data))
	if p.epoch != t.epoch || length > cap(p.data) || &p.data[0] == &ones[0] {
		room := min(max(length, 2*len(p.data)), PageBytes)
		p.data, p.epoch = append(make([]byte, 0, room), p.data...), t.epoch
	}
	p.data = p.data[:length]
	return p.data
}

// Encode implements Value. It writes the first page as a string, so a short Text
// is just that. If the page is full, the length follows, then each other page
// that is not blank, then 0. A page is its index and its bytes, less the zeros
// at their end; no bytes stand for all ones.
func (t *Text) Encode(w *record.Writer) {
	if w.String(t.Head(PageBytes)); t.length < PageBytes {
		return
	}
	w.Count(t.length)
	for index, data := range t.stored() {
		switch {
		case w.Stopped():
			return
		case index == 0:
			continue
		case bytes.Equal(data, ones):
			data = nil
		}
		w.Count(index)
		w.String(strings.TrimRight(asString(data), "\x00"))
	}
	w.Count(0)
}

// Text reads a string or what Text.Encode wrote. A short one is only borrowed,
// and long is nil.
func (d *Decoder) Text() (short string, long *Text) {
	in := d.In
	head := in.Borrow(&d.text)
	if len(head) < PageBytes {
		return head, nil
	}
	length := in.Uint()
	in.Require(len(head) == PageBytes && PageBytes <= length && length <= MaxTextBytes)
	long = new(Text)
	long.Write(0, head)
	for index := in.Uint(); index != 0; index = in.Uint() {
		data := in.Borrow(&d.text)
		if data == "" {
			data = asString(ones)
		}
		offset := index * PageBytes
		if in.Require(index < length && offset >= uint64(long.length) && len(data) <= PageBytes && offset+uint64(len(data)) <= length) {
			long.Write(int(offset), data)
		}
	}
	long.Extend(int(length))
	return "", long
}

// isBlank takes at most a page.
func isBlank(b []byte) bool { return bytes.Equal(b, zeros[:len(b)]) }

// Join returns a followed by b in one new allocation. The + operator would
// return one of them, which may be borrowed, if the other were empty.
func Join(a, b string) string {
	return asString(piecewise.Append(piecewise.Append(piecewise.Make(len(a)+len(b)), a), b))
}

func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func asBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
