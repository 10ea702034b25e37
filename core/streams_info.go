package core

import (
	"iter"
	"math"

	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

var streamInfoCommands = []spec{
	{Name: "xinfo", Arity: -2, Summary: "Describes a stream, its groups or their consumers.", Subcommands: []spec{
		{Name: "stream", Arity: -3, Keys: keyAfterSubcommand, Read: describingStream(streamReport.describeStream),
			Syntax: "key [FULL [COUNT count]]", Summary: "Describes a stream."},
		{Name: "groups", Arity: 3, Keys: keyAfterSubcommand, Read: describingStream(streamReport.describeGroups),
			Syntax: "key", Summary: "Describes the groups of a stream."},
		{Name: "consumers", Arity: 4, Keys: keyAfterSubcommand, Read: describingStream(streamReport.describeConsumers),
			Syntax: "key group", Summary: "Describes the consumers of a group."},
	}},
}

// A streamReport is the reply of XINFO.
type streamReport struct {
	report
	stream *value.StreamView
	now    Moment
	limit  int // of each list of entries or deliveries
}

func describingStream(describe func(streamReport, []string) error) readHandler {
	return func(v *store.View, args []string, out *reply.Writer) error {
		const defaultLimit = 10
		s, err := v.Stream(args[2])
		if err != nil {
			return err
		}
		if !v.Exists(args[2]) {
			return errNoSuchKey
		}
		return describe(streamReport{newReport(out), s, v.Now(), defaultLimit}, args)
	}
}

func (r streamReport) describeGroups([]string) error {
	return writeRows(r.report, r.stream.Groups(), math.MaxInt, func(g value.Group) error {
		r.Map(6)
		r.field("name").BulkString(g.Name())
		r.field("consumers").Int(int64(g.ConsumerCount()))
		r.field("pending").Int(int64(g.PendingCount()))
		r.position(g.Position)
		return nil
	})
}

func (r streamReport) position(p value.Position) {
	writeStreamID(r.field("last-delivered-id"), p.LastID)
	r.countIfKnown("entries-read", p.EntriesRead, p.EntriesRead != value.UnknownCount)
	lag, known := r.stream.Lag(p)
	r.countIfKnown("lag", lag, known)
}

func (r streamReport) describeConsumers(args []string) error {
	g, found := r.stream.Group(args[3])
	if !found {
		return errNoGroup(args[2], args[3])
	}
	return writeRows(r.report, g.Consumers(), math.MaxInt, func(c value.Consumer) error {
		r.Map(4)
		r.field("name").BulkString(c.Name())
		r.field("pending").Int(int64(c.PendingCount()))
		r.field("idle").Int(idleMs(r.now, c.SeenMs))
		r.field("inactive").Int(r.activity(c, idleMs))
		return nil
	})
}

// activity shows when a consumer was last given an entry, or -1.
func (r streamReport) activity(c value.Consumer, show func(Moment, int64) int64) int64 {
	if c.ActiveMs == value.NeverActive {
		return -1
	}
	return show(r.now, c.ActiveMs)
}

func (r streamReport) describeStream(args []string) error {
	switch options := args[3:]; {
	case len(options) == 0:
		return r.brief()
	case len(options) == 1 && is(options[0], "FULL"):
		return r.full()
	case len(options) == 3 && is(options[0], "FULL") && is(options[1], "COUNT"):
		count, err := parseInt(options[2])
		switch {
		case err != nil:
			return err
		case count == 0:
			r.limit = math.MaxInt
		case count > 0:
			r.limit = int(count)
		}
		return r.full()
	}
	return errSubcommandSyntax(args)
}

// open starts the stream's map, in which that many more fields follow.
func (r streamReport) open(moreFields int) {
	s, h := r.stream, r.stream.History()
	blocks := int64((s.Len() + trimBlockEntries - 1) / trimBlockEntries)
	r.Map(7 + moreFields)
	r.field("length").Int(int64(s.Len()))
	r.field("radix-tree-keys").Int(blocks)
	r.field("radix-tree-nodes").Int(blocks + 1)
	writeStreamID(r.field("last-generated-id"), h.LastID)
	writeStreamID(r.field("max-deleted-entry-id"), h.MaxDeletedID)
	r.field("entries-added").Int(h.Added)
	writeStreamID(r.field("recorded-first-entry-id"), s.FirstID())
}

func (r streamReport) brief() error {
	s := r.stream
	r.open(3)
	r.field("groups").Int(int64(s.GroupCount()))
	if s.Len() == 0 {
		r.field("first-entry").Null()
		r.field("last-entry").Null()
		return nil
	}
	var size replySize
	first, last := s.At(0), s.At(s.Len()-1)
	size.addEntry(first)
	size.addEntry(last)
	if err := size.check(r.Writer); err != nil {
		return err
	}
	writeEntry(r.field("first-entry"), first)
	writeEntry(r.field("last-entry"), last)
	return nil
}

func (r streamReport) full() error {
	r.open(2)
	if err := writeEntries(r.field("entries"), r.stream.Range(0, min(r.stream.Len(), r.limit), false)); err != nil {
		return err
	}
	r.field("groups")
	return writeRows(r.report, r.stream.Groups(), math.MaxInt, r.fullGroup)
}

func (r streamReport) fullGroup(g value.Group) error {
	r.Map(7)
	r.field("name").BulkString(g.Name())
	r.position(g.Position)
	if err := r.deliveries(g.PendingCount(), g.Pending(value.StreamID{}, value.MaxStreamID), true); err != nil {
		return err
	}
	r.field("consumers")
	return writeRows(r.report, g.Consumers(), math.MaxInt, func(c value.Consumer) error {
		r.Map(5)
		r.field("name").BulkString(c.Name())
		r.field("seen-time").Int(unixMsOf(r.now, c.SeenMs))
		r.field("active-time").Int(r.activity(c, unixMsOf))
		return r.deliveries(c.PendingCount(), g.PendingOf(c, value.StreamID{}, value.MaxStreamID), false)
	})
}

func (r streamReport) deliveries(count int, all iter.Seq[value.Delivery], withConsumer bool) error {
	r.field("pel-count").Int(int64(count))
	r.field("pending")
	return writeRows(r.report, all, r.limit, func(d value.Delivery) error {
		header := r.Open(reply.Array)
		r.SetLen(header, 3)
		if writeStreamID(r.Writer, d.ID()); withConsumer {
			r.SetLen(header, 4)
			r.BulkString(d.Consumer)
		}
		r.Int(unixMsOf(r.now, d.AtMs))
		r.Int(d.Count)
		return nil
	})
}
