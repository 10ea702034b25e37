package logstore

import (
	"encoding/binary"
	"time"

	"github.com/hashicorp/raft"

	"holdfast/core/wire"
)

// A change is one write to the store, and the payload of one journal record.
type change struct {
	kind        changeKind
	entries     []*raft.Log // storeEntries
	first, last uint64      // deleteRange, inclusive
	key, value  string      // setValue
}

type changeKind byte

// These numbers are part of the journal's format.
const (
	storeEntries changeKind = 1
	deleteRange  changeKind = 2
	setValue     changeKind = 3
)

func (c *change) encode(dst []byte) []byte {
	dst = append(dst, byte(c.kind))
	switch c.kind {
	case storeEntries:
		for _, entry := range c.entries {
			dst = append(appendEntryHead(dst, entry), entry.Data...)
		}
	case deleteRange:
		dst = wire.AppendUint(wire.AppendUint(dst, c.first), c.last)
	case setValue:
		dst = wire.AppendBytes(wire.AppendBytes(dst, c.key), c.value)
	}
	return dst
}

// decodeChange returns a change whose entries alias payload.
func decodeChange(payload []byte) (change, error) {
	r := wire.NewReader(payload)
	c := change{kind: changeKind(r.Byte())}
	switch c.kind {
	case storeEntries:
		for r.More() {
			c.entries = append(c.entries, readEntry(&r))
		}
	case deleteRange:
		if c.first, c.last = r.Uint(), r.Uint(); c.first > c.last {
			r.Fail()
		}
	case setValue:
		c.key, c.value = string(r.Bytes()), string(r.Bytes())
	default:
		r.Fail()
	}
	return c, r.End()
}

// maxEntryBytes bounds what an entry adds to a payload, the kind byte included.
func maxEntryBytes(entry *raft.Log) int {
	return 2 + 5*binary.MaxVarintLen64 + len(entry.Extensions) + len(entry.Data)
}

// appendEntryHead encodes all of an entry but the bytes of its data.
func appendEntryHead(dst []byte, entry *raft.Log) []byte {
	var appendedAtNs int64
	if !entry.AppendedAt.IsZero() {
		appendedAtNs = entry.AppendedAt.UnixNano()
	}
	dst = wire.AppendUint(dst, entry.Index)
	dst = wire.AppendUint(dst, entry.Term)
	dst = append(dst, byte(entry.Type))
	dst = wire.AppendInt(dst, appendedAtNs)
	dst = wire.AppendBytes(dst, entry.Extensions)
	return wire.AppendUint(dst, uint64(len(entry.Data)))
}

func readEntry(r *wire.Reader) *raft.Log {
	entry := &raft.Log{Index: r.Uint(), Term: r.Uint(), Type: raft.LogType(r.Byte())}
	if appendedAtNs := r.Int(); appendedAtNs != 0 {
		entry.AppendedAt = time.Unix(0, appendedAtNs)
	}
	entry.Extensions, entry.Data = r.Bytes(), r.Bytes()
	return entry
}
