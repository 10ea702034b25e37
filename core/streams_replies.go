package core

import (
	"iter"

	"holdfast/core/reply"
	"holdfast/core/value"
)

func writeStreamID(out *reply.Writer, id value.StreamID) {
	var text [value.MaxStreamIDBytes]byte
	out.Bulk(id.Append(text[:0]))
}

func writeStreamIDs(out *reply.Writer, ids []value.StreamID) {
	out.Array(len(ids))
	for _, id := range ids {
		writeStreamID(out, id)
	}
}

func writeEntry(out *reply.Writer, e value.Entry) {
	count, _ := e.Size()
	out.Array(2)
	writeStreamID(out, e.ID())
	out.Array(count)
	for text := range e.NamesAndValues() {
		out.BulkString(text)
	}
}

// addID counts an element that is an ID, with or without an entry's framing.
func (s *replySize) addID() {
	s.elements++
	s.bytes += replyElementBytes + value.MaxStreamIDBytes
}

func (s *replySize) addEntry(e value.Entry) {
	count, bytes := e.Size()
	s.addID()
	s.bytes += count*replyElementBytes + bytes
}

// writeEntries writes an array, or nothing if it would be too large. It goes
// through the entries twice.
func writeEntries(out *reply.Writer, entries iter.Seq[value.Entry]) error {
	var size replySize
	for e := range entries {
		size.addEntry(e)
	}
	if err := size.open(out, reply.Array, size.elements); err != nil {
		return err
	}
	for e := range entries {
		writeEntry(out, e)
	}
	return nil
}

// A report is the reply of a read whose size is found by writing it.
type report struct {
	*reply.Writer
	start int
}

func newReport(out *reply.Writer) report { return report{out, len(out.Buf)} }

// writeRows writes an array of at most limit items, and gives up once the report is too large.
func writeRows[T any](r report, items iter.Seq[T], limit int, write func(T) error) error {
	header, count := r.Open(reply.Array), 0
	for item := range items {
		if count == limit {
			break
		}
		if err := write(item); err != nil {
			return err
		}
		if count++; len(r.Buf)-r.start > r.LimitBytes {
			return errReplyTooLarge
		}
	}
	r.SetLen(header, count)
	return nil
}

// field writes a name in a map, and returns the writer for its value.
func (r report) field(name string) *reply.Writer {
	r.BulkString(name)
	return r.Writer
}

func (r report) countIfKnown(name string, count int64, known bool) {
	if known {
		r.field(name).Int(count)
	} else {
		r.field(name).Null()
	}
}

// Deliveries and consumers keep elapsed time, so that setting the clock makes none idle.

func elapsedMs(now Moment) int64 { return now.ElapsedUs / 1000 }

func idleMs(now Moment, sinceMs int64) int64 { return max(elapsedMs(now)-sinceMs, 0) }

func unixMsOf(now Moment, atElapsedMs int64) int64 { return atElapsedMs + now.WallOffsetUs/1000 }
