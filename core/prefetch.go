package core

import (
	"holdfast/core/store"
	"holdfast/core/value"
	"holdfast/core/wire"
)

const (
	// cachedBytes of data stay in the processor's cache anyway.
	cachedBytes = 512 << 10
	// maxHintBytes keeps a script or a long value from being hashed for nothing.
	maxHintBytes = 256
)

// HintArgs is how many of a command's Args a hint can use.
const HintArgs = 4

// Hints are commands that are about to run. The zero value is empty.
type Hints struct {
	room  [value.PrefetchWidth]store.Hint
	count int
}

// Add notes a command, and reports whether there is room for another. It takes
// any first argument for a key: a wrong guess only wastes a little time.
func (h *Hints) Add(cmd *wire.Command) (more bool) {
	arg := func(i int) string {
		if i >= len(cmd.Args) || len(cmd.Args[i]) > maxHintBytes {
			return ""
		}
		return borrow(cmd.Args[i])
	}
	h.room[h.count] = store.Hint{DB: cmd.DB, Key: arg(1), Args: [2]string{arg(2), arg(3)}}
	h.count++
	return h.count < len(h.room)
}

// WorthPrefetching reports whether there is enough data for Prefetch to pay.
func (s *State) WorthPrefetching() bool { return s.MemoryBytes() > cachedBytes }

// Prefetch brings the data that the commands are likely to want into the
// processor's cache, in much less time than each would wait for its own. It only looks.
func (s *State) Prefetch(h *Hints) {
	if h.count > 1 {
		s.store.Prefetch(h.room[:h.count])
	}
}
