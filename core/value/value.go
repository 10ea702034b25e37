// Package value holds the types that a key can have.
//
// Each collection comes as a view, which can only look, embedded in a type that
// can also change it. Zero values are empty. A collection copies every string
// that it keeps, so arguments may be borrowed; strings that it returns never
// change. A shallow copy, once opened in a new epoch, is independent of its original.
//
// Order, accounted size and encoding depend on the contents alone.
package value

import (
	"holdfast/core/record"
	"holdfast/core/tree"
)

// Kind is the type of a value. The numbers are stored in snapshots.
type Kind byte

// The kinds.
const (
	KindString    Kind = 1
	KindHash      Kind = 2
	KindList      Kind = 3
	KindSet       Kind = 4
	KindSortedSet Kind = 5
	KindStream    Kind = 6
)

var kinds = [...]struct {
	name  string
	empty func() Collection
}{
	KindString:    {name: "string"},
	KindHash:      {"hash", func() Collection { return new(Hash) }},
	KindList:      {"list", func() Collection { return new(List) }},
	KindSet:       {"set", func() Collection { return new(Set) }},
	KindSortedSet: {"zset", func() Collection { return new(SortedSet) }},
	KindStream:    {"stream", func() Collection { return new(Stream) }},
}

// String returns the name that TYPE gives.
func (k Kind) String() string { return kinds[k].name }

// A Value is a Text or a Collection.
type Value interface {
	Kind() Kind
	// Bytes returns the accounted size, which is close to the real one.
	Bytes() int64
	Encode(*record.Writer)
}

// A Collection is a value made of elements.
type Collection interface {
	Value
	Len() int
	// Epoch returns the epoch of the last Open.
	Epoch() tree.Epoch
	// Open starts a series of changes.
	Open(tree.Epoch)
	// Changed reports whether the contents have changed since Open.
	Changed() bool

	decodeElement(*Decoder)
}

// collectionBytes is accounted for a collection's own struct and its first node.
const collectionBytes = 128

// ledger is the bookkeeping that all collections share.
type ledger struct {
	epoch        tree.Epoch
	elementBytes int64
	changed      bool
}

func (l *ledger) Epoch() tree.Epoch { return l.epoch }

func (l *ledger) Open(epoch tree.Epoch) { l.epoch, l.changed = epoch, false }

func (l *ledger) Changed() bool { return l.changed }

func (l *ledger) Bytes() int64 { return collectionBytes + l.elementBytes }

func (l *ledger) note(deltaBytes int) {
	l.elementBytes += int64(deltaBytes)
	l.changed = true
}

// encodeElements writes what Decoder.Collection reads.
func encodeElements[P, T any](w *record.Writer, elements *tree.Tree[P, T], encode func(T)) {
	w.Count(elements.Len())
	for element := range elements.All() {
		if w.Stopped() {
			return
		}
		encode(element)
	}
}

// A Decoder reads collections from a snapshot.
type Decoder struct {
	In         *record.Reader
	name, text []byte // scratch
}

// Collection reads what Encode wrote. The result is nil if the stream has failed.
func (d *Decoder) Collection(kind Kind) Collection {
	if !d.In.Require(int(kind) < len(kinds) && kinds[kind].empty != nil) {
		return nil
	}
	c := kinds[kind].empty()
	d.In.Each(func() {
		before := c.Len()
		c.decodeElement(d)
		d.In.Require(c.Len() > before)
	})
	if s, ok := c.(*Stream); ok {
		s.decodeRest(d)
	}
	if !d.In.Require(!Vanishes(c)) {
		return nil
	}
	return c
}
