package core

import (
	"errors"
	"iter"

	"holdfast/core/command"
	"holdfast/core/reply"
	"holdfast/core/store"
	"holdfast/core/value"
)

// What the commands of hashes, lists, sets and sorted sets have in common.

var (
	countedKeys        = command.Keys{CountAt: 1}
	timeoutThenCounted = command.Keys{CountAt: 2}
)

var (
	errNumKeysNotPositive = errors.New("ERR numkeys should be greater than 0")
	errLimitNegative      = errors.New("ERR LIMIT can't be negative")
)

// countUpTo counts elements, and stops at limit unless that is 0.
func countUpTo[T any](elements iter.Seq[T], limit int) int64 {
	count := 0
	for range elements {
		if count++; count == limit {
			break
		}
	}
	return int64(count)
}

// notifyIfChanged announces an event on a key, unless its open collection is as it was.
func notifyIfChanged(tx *store.Tx, c value.Collection, class store.EventClass, event, name string) {
	if c.Changed() {
		tx.Notify(class, event, name)
	}
}

// storeResult gives a key a new collection, or deletes it for an empty one, and writes the size.
func storeResult(tx *store.Tx, name string, result value.Collection, class store.EventClass, event string, out *reply.Writer) error {
	existed := tx.Exists(name)
	if err := tx.Put(name, result); err != nil {
		return err
	}
	if result.Len() > 0 {
		tx.Notify(class, event, name)
	} else if existed {
		tx.Notify(store.GenericEvent, "del", name)
	}
	out.Int(int64(result.Len()))
	return nil
}
