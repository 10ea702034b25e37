// Package receipt is what the state machine tells a tracking client's node
// beside each reply: which keys the command read, and whether it changed any.
//
// Both come with the store's version, which places them among the changes that
// the node's own replica brings, be that behind or ahead.
package receipt

import (
	"iter"

	"holdfast/core/reply"
	"holdfast/core/wire"
)

// maxReadsBytes bounds a receipt, since a script can read the same keys again and again.
const maxReadsBytes = 16 << 20

// Reads gathers the keys that one command reads. The zero value is empty.
type Reads struct {
	list       []byte
	overflowed bool
}

// Add notes a key as it was at that version of the store. The name may be borrowed.
func (r *Reads) Add(name string, version uint64) {
	if r.overflowed = r.overflowed || len(r.list)+len(name) > maxReadsBytes; !r.overflowed {
		r.list = wire.AppendBytes(wire.AppendUint(r.list, version), name)
	}
}

// Write writes a receipt as one bulk string, and empties reads.
func Write(out *reply.Writer, changedAt uint64, reads *Reads) {
	const keptBytes = 64 << 10

	var room [16]byte
	head := wire.AppendBool(wire.AppendUint(room[:0], changedAt), reads.overflowed)
	out.OpenBulk(len(head) + len(reads.list))
	out.Buf = append(append(out.Buf, head...), reads.list...)
	if *reads = (Reads{list: reads.list[:0]}); cap(reads.list) > keptBytes {
		reads.list = nil
	}
}

// A Receipt is what Write wrote.
type Receipt struct {
	ChangedAt  uint64 // the version of the command's last change; 0 if it made none
	Incomplete bool   // it read more keys than are listed
	reads      []byte
}

// Read takes the next reply, which is a receipt. The result borrows from in.
func Read(in *wire.Reader) Receipt {
	text := wire.NewReader(reply.Next(in).Text)
	r := Receipt{ChangedAt: text.Uint(), Incomplete: text.Bool(), reads: text.Rest()}
	if text.Err() != nil {
		in.Fail()
	}
	return r
}

// HasReads reports whether the command read any key.
func (r Receipt) HasReads() bool { return len(r.reads) > 0 || r.Incomplete }

// Reads yields each key with the version at which it was read.
func (r Receipt) Reads() iter.Seq2[[]byte, uint64] {
	return func(yield func([]byte, uint64) bool) {
		for in := wire.NewReader(r.reads); in.More(); {
			if version, name := in.Uint(), in.Bytes(); !yield(name, version) {
				return
			}
		}
	}
}
