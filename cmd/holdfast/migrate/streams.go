package migrate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"holdfast/server/client"
)

var streamKind = &kind{
	length:      "XLEN",
	hasElements: true,
	expansion:   32, // neighbouring entries share the names of their fields
	readWhole: func(name string) []command {
		return []command{{"XINFO", "STREAM", name, "FULL", "COUNT", "0"}, {"TIME"}}
	},
	rebuild:    rebuildStream,
	readPieces: readStreamPieces,
}

type streamID struct{ ms, seq uint64 }

var lastStreamID = streamID{math.MaxUint64, math.MaxUint64}

// idOf returns the ID of an entry or a pending entry.
func idOf(row client.Value) (id streamID) {
	ms, seq, _ := strings.Cut(at(row, 0).Text, "-")
	id.ms, _ = strconv.ParseUint(ms, 10, 64)
	id.seq, _ = strconv.ParseUint(seq, 10, 64)
	return id
}

func (id streamID) String() string { return fmt.Sprintf("%d-%d", id.ms, id.seq) }

func (id streamID) compare(other streamID) int {
	return cmp.Or(cmp.Compare(id.ms, other.ms), cmp.Compare(id.seq, other.seq))
}

func (id streamID) next() streamID {
	if id.seq == math.MaxUint64 {
		return streamID{id.ms + 1, 0}
	}
	return streamID{id.ms, id.seq + 1}
}

// A streamDraft gives the writes that rebuild a stream: begin, add for each range of IDs in turn, and end.
type streamDraft struct {
	name    string
	about   map[string]client.Value // XINFO STREAM FULL
	groups  []map[string]client.Value
	entries int64 // added so far
}

func newStreamDraft(name string, full client.Value) *streamDraft {
	d := &streamDraft{name: name, about: full.Map()}
	for _, group := range d.about["groups"].Items {
		d.groups = append(d.groups, group.Map())
	}
	return d
}

func (d *streamDraft) begin() []command {
	// This makes a stream that never had an entry.
	writes := []command{{"XGROUP", "CREATE", d.name, "-", "0", "MKSTREAM"}, {"XGROUP", "DESTROY", d.name, "-"}}
	for _, group := range d.groups {
		name := group["name"].Text
		writes = append(writes, command{"XGROUP", "CREATE", d.name, name, group["last-delivered-id"].Text})
		for _, consumer := range group["consumers"].Items {
			writes = append(writes, command{"XGROUP", "CREATECONSUMER", d.name, name, consumer.Map()["name"].Text})
		}
	}
	return writes
}

// add takes the entries of a range, and each group's pending entries in it as
// XPENDING gives them: ID, consumer, idle time and count.
//
// Only an entry that exists can be claimed, so a deleted one gets a stand-in for
// the moment. Stand-ins before the first entry are trimmed away: XDEL would raise
// the highest deleted ID, which XSETID cannot set back to zero.
func (d *streamDraft) add(entries []client.Value, pending [][]client.Value) (writes []command) {
	fields := make(map[streamID][]string, len(entries)) // nil for a stand-in
	var claims []command
	for i, rows := range pending {
		for _, row := range rows {
			fields[idOf(row)] = nil
			claims = append(claims, command{"XCLAIM", d.name, d.groups[i]["name"].Text, at(row, 1).Text, "0", at(row, 0).Text,
				"IDLE", decimal(max(at(row, 2).Int, 0)), "RETRYCOUNT", decimal(at(row, 3).Int), "FORCE", "JUSTID"})
		}
	}
	for _, entry := range entries {
		fields[idOf(entry)] = texts(at(entry, 1))
	}
	var removals []command
	trim := false
	for _, id := range slices.SortedFunc(maps.Keys(fields), streamID.compare) {
		content := fields[id]
		switch {
		case content != nil:
			d.entries++
		case d.entries == 0:
			content, trim = []string{"", ""}, true
		default:
			content, removals = []string{"", ""}, append(removals, command{"XDEL", d.name, id.String()})
		}
		writes = append(writes, slices.Concat(command{"XADD", d.name, id.String()}, content))
	}
	if trim {
		removals = append(removals, command{"XTRIM", d.name, "MAXLEN", decimal(d.entries)})
	}
	return slices.Concat(writes, claims, removals)
}

func (d *streamDraft) end() []command {
	history := command{"XSETID", d.name, d.about["last-generated-id"].Text}
	if added, known := d.about["entries-added"]; known { // since Redis 7
		history = append(history, "ENTRIESADDED", decimal(added.Int), "MAXDELETEDID", d.about["max-deleted-entry-id"].Text)
	}
	writes := []command{history}
	for _, group := range d.groups {
		if read := group["entries-read"]; read.Kind == client.KindInt {
			writes = append(writes, command{"XGROUP", "SETID", d.name, group["name"].Text, group["last-delivered-id"].Text, "ENTRIESREAD", decimal(read.Int)})
		}
	}
	return writes
}

func rebuildStream(k *key, replies []client.Value) []command {
	d := newStreamDraft(k.draft, replies[0])
	nowMs := integer(at(replies[1], 0).Text)*1000 + integer(at(replies[1], 1).Text)/1000
	pending := make([][]client.Value, len(d.groups))
	for i, group := range d.groups {
		pending[i] = group["pending"].Items
		for _, row := range pending[i] {
			if len(row.Items) > 2 { // from the date of delivery to the idle time, by the source's clock
				row.Items[2].Int = nowMs - row.Items[2].Int
			}
		}
	}
	return slices.Concat(d.begin(), d.add(d.about["entries"].Items, pending), d.end())
}

func readStreamPieces(ctx context.Context, r reader) error {
	// WATCH does not see what groups do, so they are compared before and after.
	listGroups := command{"XINFO", "GROUPS", r.key.name}
	before, err := r.readAll(ctx, listGroups, command{"XINFO", "STREAM", r.key.name, "FULL", "COUNT", "1"})
	if err != nil {
		return err
	}
	d := newStreamDraft(r.key.draft, before[1])
	if err := r.write(ctx, d.begin()); err != nil {
		return err
	}
	for _, group := range d.groups {
		r.length += group["pel-count"].Int
	}
	for from := (streamID{}); ; {
		lists, upTo, err := readStreamRange(ctx, r, d, from)
		if err == nil {
			err = r.write(ctx, d.add(lists[0], lists[1:]))
		}
		if err != nil {
			return err
		}
		if upTo == lastStreamID {
			break
		}
		from = upTo.next()
	}
	after, err := r.read(ctx, listGroups...)
	if err != nil {
		return err
	}
	if after.String() != before[0].String() {
		return errChanged
	}
	return r.write(ctx, d.end())
}

// readStreamRange returns the entries and then each group's pending entries,
// from one ID up to as far as a piece of each list is complete.
func readStreamRange(ctx context.Context, r reader, d *streamDraft, from streamID) (lists [][]client.Value, upTo streamID, err error) {
	count := r.perPiece()
	reads := []command{{"XRANGE", r.key.name, from.String(), "+", "COUNT", decimal(count)}}
	for _, group := range d.groups {
		reads = append(reads, command{"XPENDING", r.key.name, group["name"].Text, from.String(), "+", decimal(count)})
	}
	replies, err := r.readAll(ctx, reads...)
	if err != nil {
		return nil, upTo, err
	}
	upTo = lastStreamID
	for _, reply := range replies {
		if rows := reply.Items; int64(len(rows)) == count && idOf(rows[count-1]).compare(upTo) < 0 {
			upTo = idOf(rows[count-1])
		}
	}
	for _, reply := range replies {
		lists = append(lists, slices.DeleteFunc(reply.Items, func(row client.Value) bool { return idOf(row).compare(upTo) > 0 }))
	}
	return lists, upTo, nil
}
