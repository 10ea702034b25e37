package logstore

import (
	"maps"
	"math"
	"slices"

	"holdfast/cluster/disk"
	"holdfast/core/wire"
)

// checkpointIndex is where the checkpoint lies among Bolt's entries. As an
// entry it shares their transaction; raft-boltdb's own stable store would not.
const checkpointIndex = math.MaxUint64

var checkpointFormat = disk.Format{Magic: "holdfast log", Version: disk.FormatVersion}

// A checkpoint is everything about the store but the entries' contents, as of
// one journal record. An entry in Bolt that it does not list is garbage.
type checkpoint struct {
	journalID uint64
	serial    uint64
	spans     spans
	values    map[string]string // the stable store
}

func (c *checkpoint) clone() checkpoint {
	return checkpoint{journalID: c.journalID, serial: c.serial, spans: slices.Clone(c.spans), values: maps.Clone(c.values)}
}

func (c *checkpoint) encode() []byte {
	b := wire.AppendUint(wire.AppendWord(nil, c.journalID), c.serial)
	b = wire.AppendUint(b, uint64(len(c.spans)))
	for _, s := range c.spans {
		b = wire.AppendUint(wire.AppendUint(wire.AppendUint(b, s.first), s.last), s.term)
	}
	for _, key := range slices.Sorted(maps.Keys(c.values)) {
		b = wire.AppendBytes(wire.AppendBytes(b, key), c.values[key])
	}
	return checkpointFormat.Seal(b)
}

func decodeCheckpoint(path string, data []byte) (checkpoint, error) {
	payload, _, err := checkpointFormat.Unseal(path, data)
	if err != nil {
		return checkpoint{}, err
	}
	r := wire.NewReader(payload)
	c := checkpoint{journalID: r.Word(), serial: r.Uint(), values: make(map[string]string)}
	for range r.Count() {
		c.spans = append(c.spans, span{first: r.Uint(), last: r.Uint(), term: r.Uint()})
	}
	for r.More() {
		key, value := r.Bytes(), r.Bytes()
		c.values[string(key)] = string(value)
	}
	if r.End() != nil {
		return checkpoint{}, disk.Damaged(path, "malformed checkpoint")
	}
	return c, nil
}
