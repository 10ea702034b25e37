package fsm

import (
	"fmt"
	"iter"

	"holdfast/core"
	"holdfast/core/wire"
	"holdfast/fsm/batch"
)

// entryVersion is the first byte of every entry. It covers the meaning of the
// commands inside as well as the layout.
const entryVersion = 1

// MaxPartBytes is the most of a batch that one entry carries. Raft has no byte
// limit of its own, and a long write would hold up its heartbeats.
const MaxPartBytes = 512 << 10

// Op says what an entry does besides moving time on. The values are stored.
type Op byte

// The operations.
const (
	OpTick       Op = 1 // nothing else; also serves as a barrier
	OpPart       Op = 2 // carries a batch, or a part of one
	OpEvict      Op = 3 // withdraws the waiters and subscribers of a member that has gone quiet
	OpWallOffset Op = 4 // corrects wall time
	OpMark       Op = 5 // names a position at which all members compare their state
	OpCapacity   Op = 6 // records what the voters have room for
)

// An Entry is the content of one command entry of the Raft log.
type Entry struct {
	ElapsedUs int64 // the state machine's time never falls, whatever this says
	Seed      uint64
	Op        Op

	Part         Part   // of OpPart
	Member       string // of OpEvict
	WallOffsetUs int64  // of OpWallOffset
	WallDoubtUs  int64  // likewise: see Machine.WallDoubtUs

	Capacity core.Capacity // of OpCapacity
}

// A Part is a stretch of a batch. The batch applies with its last part.
type Part struct {
	Origin batch.Origin
	Number uint64
	Offset uint64
	Last   bool
	Bytes  []byte
}

// Parts cuts a batch into the parts that carry it.
func Parts(origin batch.Origin, number uint64, payload []byte) iter.Seq[Part] {
	return func(yield func(Part) bool) {
		for start := 0; ; start += MaxPartBytes {
			end := min(start+MaxPartBytes, len(payload))
			part := Part{Origin: origin, Number: number, Offset: uint64(start), Last: end == len(payload), Bytes: payload[start:end]}
			if !yield(part) || part.Last {
				return
			}
		}
	}
}

// Encode returns the entry as it stands in the log.
func (e *Entry) Encode() []byte {
	const fieldBytes = 64
	b := make([]byte, 0, fieldBytes+len(e.Part.Origin.Member)+len(e.Part.Bytes))
	b = append(b, entryVersion, byte(e.Op))
	b = wire.AppendWord(wire.AppendInt(b, e.ElapsedUs), e.Seed)
	switch e.Op {
	case OpPart:
		b = wire.AppendUint(wire.AppendBytes(b, e.Part.Origin.Member), e.Part.Origin.Boot)
		b = wire.AppendUint(wire.AppendUint(b, e.Part.Number), e.Part.Offset)
		b = wire.AppendBytes(wire.AppendBool(b, e.Part.Last), e.Part.Bytes)
	case OpEvict:
		b = wire.AppendBytes(b, e.Member)
	case OpWallOffset:
		b = wire.AppendInt(wire.AppendInt(b, e.WallOffsetUs), e.WallDoubtUs)
	case OpCapacity:
		b = wire.AppendInt(wire.AppendInt(b, e.Capacity.DataBytes), e.Capacity.NodeBytes)
	case OpTick, OpMark:
	}
	return b
}

// decodeEntry is the inverse of Encode. The entry aliases data.
func decodeEntry(data []byte) (Entry, error) {
	r := wire.NewReader(data)
	if version := r.Byte(); version != entryVersion {
		return Entry{}, fmt.Errorf("its format is version %d, and this build reads version %d", version, entryVersion)
	}
	e := Entry{Op: Op(r.Byte()), ElapsedUs: r.Int(), Seed: r.Word()}
	switch e.Op {
	case OpPart:
		e.Part = Part{
			Origin: batch.Origin{Member: string(r.Bytes()), Boot: r.Uint()},
			Number: r.Uint(), Offset: r.Uint(), Last: r.Bool(), Bytes: r.Bytes(),
		}
	case OpEvict:
		e.Member = string(r.Bytes())
	case OpWallOffset:
		e.WallOffsetUs, e.WallDoubtUs = r.Int(), r.Int()
	case OpCapacity:
		if e.Capacity = (core.Capacity{DataBytes: r.Int(), NodeBytes: r.Int()}); min(e.Capacity.DataBytes, e.Capacity.NodeBytes) < 0 {
			r.Fail()
		}
	case OpTick, OpMark:
	default:
		return Entry{}, fmt.Errorf("this build does not know its operation %d", e.Op)
	}
	return e, r.End()
}
