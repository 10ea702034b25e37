package core

import (
	"iter"

	"holdfast/core/piecewise"
	"holdfast/core/reply"
	"holdfast/core/store"
)

// A replySize adds up an aggregate before memory is spent on it.
type replySize struct{ elements, bytes int }

func (s *replySize) add(element string) {
	s.elements++
	s.bytes += replyElementBytes + len(element)
}

func (s *replySize) check(out *reply.Writer) error {
	if s.bytes > out.LimitBytes {
		return errReplyTooLarge
	}
	return nil
}

// open starts the aggregate and makes room for it, unless it is too large.
func (s *replySize) open(out *reply.Writer, kind reply.Kind, length int) error {
	if err := s.check(out); err != nil {
		return err
	}
	out.Buf = piecewise.Grow(out.Buf, s.bytes)
	out.SetLen(out.Open(kind), length)
	return nil
}

// writeStrings writes an aggregate, or nothing if it would be too large. It
// goes through the elements twice. Those of a map or of pairs are names and values in turn.
func writeStrings(out *reply.Writer, kind reply.Kind, elements iter.Seq[string]) error {
	var size replySize
	for element := range elements {
		size.add(element)
	}
	length := size.elements
	if kind == reply.Map || kind == reply.Pairs {
		length /= 2
	}
	if err := size.open(out, kind, length); err != nil {
		return err
	}
	for element := range elements {
		out.BulkString(element)
	}
	return nil
}

func writeOptional(out *reply.Writer, text string, found bool) {
	if found {
		out.BulkString(text)
	} else {
		out.Null()
	}
}

// writeCount applies test to each name in turn, and writes how often it held.
func writeCount(out *reply.Writer, names []string, test func(string) bool) {
	var count int64
	for _, name := range names {
		if test(name) {
			count++
		}
	}
	out.Int(count)
}

// length makes the handler that gives the size of a collection.
func length[C interface{ Len() int }](look func(*store.View, string) (C, error)) readHandler {
	return func(v *store.View, args []string, out *reply.Writer) error {
		c, err := look(v, args[1])
		if err != nil {
			return err
		}
		out.Int(int64(c.Len()))
		return nil
	}
}
