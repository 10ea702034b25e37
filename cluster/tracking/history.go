package tracking

import "github.com/cespare/xxhash/v2"

// historySlots is far more than the changes that overtake a read.
const historySlots = 1 << 15

// A history knows the last change to each key, in fixed space: keys share slots,
// so it may report another key's change, but never misses one.
type history struct {
	slots        [historySlots]lastChange
	allChangedAt uint64
}

type lastChange struct {
	version, by uint64
	byAnother   uint64 // the version of the last change by anyone else
}

func (h *history) add(key string, version, by uint64) {
	slot := &h.slots[xxhash.Sum64String(key)%historySlots]
	if slot.by != by {
		slot.byAnother = slot.version
	}
	slot.version, slot.by = version, by
}

// mayHaveChanged passes over the changes by one client, unless that is 0.
func (h *history) mayHaveChanged(key []byte, since, notBy uint64) bool {
	slot := h.slots[xxhash.Sum64(key)%historySlots]
	if notBy != 0 && slot.by == notBy {
		slot.version = slot.byAnother
	}
	return max(slot.version, h.allChangedAt) > since
}
