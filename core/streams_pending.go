package core

import (
	"iter"
	"math"
	"strconv"

	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

var streamPendingCommands = []spec{
	{Name: "xack", Arity: -4, Flags: fast, Keys: firstKey, Write: xack,
		Syntax: "key group id [id ...]", Summary: "Acknowledges entries, which are then no longer pending in their group."},
	{Name: "xpending", Arity: -3, Keys: firstKey, Read: xpending,
		Syntax:  "key group [[IDLE min-idle-time] start end count [consumer]]",
		Summary: "Sums up or lists the entries that a group has delivered and nobody has acknowledged."},
}

// findGroup returns the stream and the group that args name first.
func findGroup(v *store.View, args []string) (*value.StreamView, value.Group, error) {
	s, err := v.Stream(args[1])
	g, found := s.Group(args[2])
	if err == nil && !found {
		err = errNoKeyOrGroup(args[1], args[2])
	}
	return s, g, err
}

func xack(tx *store.Tx, args []string, out *reply.Writer) error {
	s, err := tx.EditStream(args[1], 0)
	if err != nil {
		return err
	}
	if _, found := s.Group(args[2]); !found {
		out.Int(0)
		return nil
	}
	return writeIDCount(out, args[3:], s.EditGroup(args[2]).Acknowledge)
}

// A pendingQuery is the long form of XPENDING.
type pendingQuery struct {
	minIdleMs, count int
	first, last      value.StreamID
	consumer         []string // empty for all
}

func parsePendingQuery(args []string) (q pendingQuery, err error) {
	if len(args) < 3 || len(args) > 6 {
		return q, errSyntax
	}
	if is(args[0], "IDLE") {
		if q.minIdleMs, err = parseAtLeastZero(args[1]); err != nil {
			return q, err
		}
		if args = args[2:]; len(args) < 3 {
			return q, errSyntax
		}
	}
	if q.count, err = parseAtLeastZero(args[2]); err == nil {
		q.first, q.last, err = parseIDInterval(args[0], args[1])
	}
	q.consumer = args[3:]
	return q, err
}

func (q *pendingQuery) matches(g value.Group, now Moment) iter.Seq[value.Delivery] {
	all := g.Pending(q.first, q.last)
	if len(q.consumer) > 0 {
		c, _ := g.Consumer(q.consumer[0])
		all = g.PendingOf(c, q.first, q.last)
	}
	return func(yield func(value.Delivery) bool) {
		left := q.count
		for d := range all {
			if left == 0 {
				return
			}
			if idleMs(now, d.AtMs) >= int64(q.minIdleMs) {
				if left--; !yield(d) {
					return
				}
			}
		}
	}
}

func xpending(v *store.View, args []string, out *reply.Writer) error {
	if len(args) == 3 {
		return xpendingSummary(v, args, newReport(out))
	}
	q, err := parsePendingQuery(args[3:])
	if err != nil {
		return err
	}
	_, g, err := findGroup(v, args)
	if err != nil {
		return err
	}
	return writeRows(newReport(out), q.matches(g, v.Now()), math.MaxInt, func(d value.Delivery) error {
		out.Array(4)
		writeStreamID(out, d.ID())
		out.BulkString(d.Consumer)
		out.Int(idleMs(v.Now(), d.AtMs))
		out.Int(d.Count)
		return nil
	})
}

func xpendingSummary(v *store.View, args []string, out report) error {
	_, g, err := findGroup(v, args)
	if err != nil {
		return err
	}
	out.Array(4)
	if out.Int(int64(g.PendingCount())); g.PendingCount() == 0 {
		out.Null()
		out.Null()
		out.NullArray()
		return nil
	}
	writeStreamID(out.Writer, g.PendingAt(0).ID())
	writeStreamID(out.Writer, g.PendingAt(g.PendingCount()-1).ID())
	busy := func(yield func(value.Consumer) bool) {
		for c := range g.Consumers() {
			if c.PendingCount() > 0 && !yield(c) {
				return
			}
		}
	}
	return writeRows(out, busy, math.MaxInt, func(c value.Consumer) error {
		out.Array(2)
		out.BulkString(c.Name())
		out.BulkString(strconv.Itoa(c.PendingCount()))
		return nil
	})
}
