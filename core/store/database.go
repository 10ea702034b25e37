package store

import (
	"strings"

	"holdfast/core/tree"
	"holdfast/core/value"
)

// Accounted sizes, beyond the bytes of names and values.
const (
	keyBytes      = 72
	deadlineBytes = 28
)

// A string shorter than a page shares one allocation with its key's name.
const (
	inlineBits     = 12
	maxInlineBytes = 1<<inlineBits - 1      // value.PageBytes - 1
	maxVersion     = 1<<(64-inlineBits) - 1 // a century at a million changes a second
)

// A key is an item of the keyspace. Millions of them make its size matter.
type key struct {
	data     string      // the name, then the value if it is inline
	value    value.Value // nil if inline
	deadline Deadline
	packed   uint64 // the version, above inlineBits bits for the inline value's length
}

// stringKey makes a key of borrowed strings.
func stringKey(name, text string, deadline Deadline) key {
	if len(text) > maxInlineBytes {
		long := new(value.Text)
		long.Write(0, text)
		return valueKey(name, long, deadline)
	}
	return key{data: value.Join(name, text), deadline: deadline, packed: uint64(len(text))}
}

// valueKey makes a key of a borrowed name.
func valueKey(name string, v value.Value, deadline Deadline) key {
	return key{data: strings.Clone(name), value: v, deadline: deadline}
}

func (k key) Name() string { return k.data[:k.nameLen()] }

func (k *key) nameLen() int { return len(k.data) - int(k.packed&maxInlineBytes) }

func (k *key) version() uint64 { return k.packed >> inlineBits }

func (k *key) setVersion(version uint64) { k.packed = version<<inlineBits | k.packed&maxInlineBytes }

func (k *key) kind() value.Kind {
	if k.value == nil {
		return value.KindString
	}
	return k.value.Kind()
}

// text returns the value if it is a string.
func (k *key) text() (text value.TextView, ok bool) {
	if k.value == nil {
		return value.ShortText(k.data[k.nameLen():]), true
	}
	if long, ok := k.value.(*value.Text); ok {
		return long.TextView, true
	}
	return text, false
}

// bytes is the same for a string whether it is inline or not.
func (k *key) bytes() int64 {
	n := keyBytes + int64(len(k.data))
	if k.value != nil {
		n += k.value.Bytes()
	}
	if k.deadline != Never {
		n += deadlineBytes
	}
	return n
}

// A database holds keys, expired or not.
type database struct {
	keys      tree.Sorted[key]
	deadlines tree.Sorted[tree.Name] // of the keys that have one, which is the prefix
	bytes     int64
}

func (db *database) find(name string) (k key, found bool) {
	k, _, found = db.keys.Find(tree.Hash(name), name)
	return k, found
}

// put adds or replaces a key, whose deadline is not negative.
func (db *database) put(epoch tree.Epoch, k key) (oldDeadline Deadline, replaced bool) {
	oldDeadline = Never
	old, replaced := db.keys.Put(epoch, tree.Hash(k.Name()), k)
	if replaced {
		db.bytes -= old.bytes()
		oldDeadline = old.deadline
	}
	db.account(epoch, &k, oldDeadline)
	return oldDeadline, replaced
}

// account enters the size and the deadline of a key that joins db.keys.
func (db *database) account(epoch tree.Epoch, k *key, oldDeadline Deadline) {
	db.bytes += k.bytes()
	db.moveDeadline(epoch, k.Name(), oldDeadline, k.deadline)
}

func (db *database) remove(epoch tree.Epoch, name string) (old key, found bool) {
	if old, found = db.keys.Remove(epoch, tree.Hash(name), name); found {
		db.bytes -= old.bytes()
		db.moveDeadline(epoch, name, old.deadline, Never)
	}
	return old, found
}

func (db *database) moveDeadline(epoch tree.Epoch, name string, from, to Deadline) {
	if from == to {
		return
	}
	if from != Never {
		db.deadlines.Remove(epoch, uint64(from), name)
	}
	if to != Never {
		db.deadlines.Put(epoch, uint64(to), tree.Name(name))
	}
}

func (db *database) nextDeadline() Deadline {
	if first, ok := db.deadlines.FirstPrefix(); ok {
		return Deadline(first)
	}
	return Never
}

func (db *database) countExpired(now Moment) int {
	return db.deadlines.CountBelow(uint64(now.After(0)))
}
