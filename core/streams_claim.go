package core

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

var streamClaimCommands = []spec{
	{Name: "xclaim", Arity: -6, Flags: fast, Keys: firstKey, Write: xclaim, Growth: incidental,
		Syntax: "key group consumer min-idle-time id [id ...] [IDLE ms] [TIME unix-time-milliseconds] " +
			"[RETRYCOUNT count] [FORCE] [JUSTID] [LASTID lastid]",
		Summary: "Hands pending entries that have been idle long enough to another consumer."},
	{Name: "xautoclaim", Arity: -6, Flags: fast, Keys: firstKey, Write: xautoclaim, Growth: incidental,
		Syntax:  "key group consumer min-idle-time start [COUNT count] [JUSTID]",
		Summary: "Looks through a group's pending entries, and hands the idle ones to a consumer."},
}

var errClaimCount = errors.New("ERR COUNT must be > 0")

// A claim is what XCLAIM and XAUTOCLAIM do to each entry.
type claim struct {
	key, group, consumer string
	now                  Moment
	minIdleMs            int64
	atMs                 int64 // the time of delivery to record
	deliveries           int64 // the count to record, unless negative
	force, justID        bool
	lastID               value.StreamID // the group moves up to it
}

func parseClaim(args []string, now Moment) (c claim, err error) {
	c = claim{key: args[1], group: args[2], consumer: args[3], now: now, atMs: elapsedMs(now), deliveries: -1}
	if c.minIdleMs, err = parseInt(args[4]); err != nil {
		err = fmt.Errorf("ERR Invalid min-idle-time argument for %s", strings.ToUpper(args[0]))
	}
	return c, err
}

// parseOption reads the first of XCLAIM's options, and returns how many arguments it took.
func (c *claim) parseOption(args []string) (taken int, err error) {
	option := func(name string) bool { return len(args) > 1 && is(args[0], name) }
	var n int64
	switch nowUnixMs := unixMsOf(c.now, elapsedMs(c.now)); {
	case is(args[0], "FORCE"):
		c.force = true
		return 1, nil
	case is(args[0], "JUSTID"):
		c.justID = true
		return 1, nil
	case option("LASTID"):
		c.lastID, err = parseStreamID(args[1], 0)
		return 2, err
	case option("RETRYCOUNT"):
		c.deliveries, err = parseInt(args[1])
	case option("IDLE"), option("TIME"):
		if n, err = parseInt(args[1]); option("TIME") {
			n = nowUnixMs - n
		}
		if c.atMs = elapsedMs(c.now); n >= 0 && n <= nowUnixMs { // neither in the future nor before 1970
			c.atMs -= n
		}
	default:
		return 0, fmt.Errorf("ERR Unrecognized XCLAIM option %s", quotedName(args[0]))
	}
	if err != nil {
		err = fmt.Errorf("ERR Invalid %s option argument for XCLAIM", strings.ToUpper(args[0]))
	}
	return 2, err
}

// A verdict is what a claim does with one ID.
type verdict int

const (
	leaveEntry verdict = iota
	takeEntry
	forgetEntry // it has been deleted from the stream
)

func (c *claim) judge(s *value.StreamView, g value.Group, id value.StreamID) (value.Entry, verdict) {
	e, _, exists := s.Find(id)
	switch d, pending := g.Delivery(id); {
	case !exists:
		return e, forgetEntry
	case pending && idleMs(c.now, d.AtMs) >= c.minIdleMs, !pending && c.force:
		return e, takeEntry
	}
	return e, leaveEntry
}

// apply judges each ID in turn, and writes the array of the entries taken.
func (c *claim) apply(tx *store.Tx, ids []value.StreamID, out *reply.Writer) error {
	s, err := tx.EditStream(c.key, 0)
	if err != nil {
		return err
	}
	g := s.EditGroup(c.group)
	if err := c.checkSize(&s.StreamView, *g.Group, ids, out); err != nil {
		return err
	}
	if g.LastID.Before(c.lastID) {
		g.MoveTo(value.Position{LastID: c.lastID, EntriesRead: g.EntriesRead})
	}
	seeConsumer(tx, c.key, g, c.consumer)
	header, taken := out.Open(reply.Array), 0
	for _, id := range ids {
		switch e, v := c.judge(&s.StreamView, *g.Group, id); v {
		case leaveEntry:
		case forgetEntry:
			g.Acknowledge(id)
		case takeEntry:
			c.take(g, e, out)
			taken++
		}
	}
	out.SetLen(header, taken)
	return nil
}

func (c *claim) checkSize(s *value.StreamView, g value.Group, ids []value.StreamID, out *reply.Writer) error {
	var size replySize
	for _, id := range ids {
		if e, v := c.judge(s, g, id); v == takeEntry && !c.justID {
			size.addEntry(e)
		} else {
			size.addID()
		}
	}
	return size.check(out)
}

func (c *claim) take(g value.GroupEditor, e value.Entry, out *reply.Writer) {
	d, pending := g.Delivery(e.ID())
	if !pending {
		d.Count = 1
	}
	if c.deliveries >= 0 {
		d.Count = c.deliveries
	} else if !c.justID {
		d.Count++
	}
	g.Deliver(e.ID(), c.consumer, c.atMs, d.Count)
	g.Activate(c.consumer, elapsedMs(c.now))
	if c.justID {
		writeStreamID(out, e.ID())
	} else {
		writeEntry(out, e)
	}
}

func xclaim(tx *store.Tx, args []string, out *reply.Writer) error {
	if _, _, err := findGroup(&tx.View, args); err != nil {
		return err
	}
	c, err := parseClaim(args, tx.Now())
	ids, _ := parseIDs(args[5:]) // the options start at the first that is none
	var taken int
	for rest := args[5+len(ids):]; len(rest) > 0 && err == nil; rest = rest[taken:] {
		taken, err = c.parseOption(rest)
	}
	if err != nil {
		return err
	}
	return c.apply(tx, ids, out)
}

// An autoClaim is the arguments of XAUTOCLAIM.
type autoClaim struct {
	claim
	first value.StreamID
	count int64
}

func parseAutoClaim(args []string, now Moment) (a autoClaim, err error) {
	const defaultCount, maxCount = 100, math.MaxInt64 / 16
	a.count = defaultCount
	if a.claim, err = parseClaim(args, now); err == nil {
		a.first, err = parseFirstID(args[5])
	}
	for i := 6; i < len(args) && err == nil; i++ {
		switch {
		case is(args[i], "COUNT") && i+1 < len(args):
			i++
			if a.count, err = parseIntBetween(args[i], 1, maxCount); err != nil {
				err = errClaimCount
			}
		case is(args[i], "JUSTID"):
			a.justID = true
		default:
			err = errSyntax
		}
	}
	return a, err
}

// scan finds up to count IDs to take or forget. next is zero if it saw the last delivery.
func (a *autoClaim) scan(s *value.StreamView, g value.Group) (ids, forgotten []value.StreamID, next value.StreamID) {
	const looksPerCount = 10
	looks := a.count * looksPerCount
	for d := range g.Pending(a.first, value.MaxStreamID) {
		if looks--; looks < 0 || int64(len(ids)) == a.count {
			return ids, forgotten, d.ID()
		}
		_, v := a.judge(s, g, d.ID())
		if v != leaveEntry {
			ids = append(ids, d.ID())
		}
		if v == forgetEntry {
			forgotten = append(forgotten, d.ID())
		}
	}
	return ids, forgotten, value.StreamID{}
}

func xautoclaim(tx *store.Tx, args []string, out *reply.Writer) error {
	a, err := parseAutoClaim(args, tx.Now())
	if err != nil {
		return err
	}
	s, g, err := findGroup(&tx.View, args)
	if err != nil {
		return err
	}
	ids, forgotten, next := a.scan(s, g)
	out.Array(3)
	writeStreamID(out, next)
	if err = a.apply(tx, ids, out); err == nil {
		writeStreamIDs(out, forgotten)
	}
	return err
}
