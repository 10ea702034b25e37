package batch

import "holdfast/core/wire"

// A Header is what a batch says before its runs.
type Header struct {
	// SeenOutcomes acknowledges the origin's outcomes up to this number. It
	// takes effect after Withdrawals, which may still need one of them.
	SeenOutcomes uint64
	Withdrawals  []Withdrawal

	// PopReceipts asks for a receipt for each blocking pop that the batch serves.
	// No batch of format 1 does, and none has the fields below.
	PopReceipts bool
	// Answered is the last batch whose results reached the origin in time. If a
	// later one has applied, the origin had given it up, and its pops are revoked.
	Answered    uint64
	Revocations []Revocation
}

// A Withdrawal takes a waiter out of the line. Repeating it is harmless.
type Withdrawal struct {
	Waiter uint64
	// ClientGone says that nobody will hear the waiter's outcome, so a grant or
	// a pop that it got before the withdrawal is revoked.
	ClientGone bool
}

// A Revocation hands back a reply that reached the origin, but not its client.
type Revocation struct {
	// FirstBatch is the first that holds the revocation. So does each one after it
	// until one is answered, and only the first of those to apply carries it out.
	FirstBatch     uint64
	Receipt, Reply []byte
}

// After SeenOutcomes, a header is a list of items that each start with a number
// and a tag. Format 1 has the first two tags, and takes any other for damage.
const (
	tagWithdrawal byte = iota
	tagClientGone
	tagAnswered
	tagRevocation
)

// AppendHeader starts a batch.
func AppendHeader(dst []byte, h Header) []byte {
	items := len(h.Withdrawals) + len(h.Revocations)
	if h.PopReceipts {
		items++
	}
	dst = wire.AppendUint(wire.AppendUint(dst, h.SeenOutcomes), uint64(items))
	item := func(number uint64, tag byte) { dst = append(wire.AppendUint(dst, number), tag) }
	if h.PopReceipts {
		item(h.Answered, tagAnswered)
	}
	for _, w := range h.Withdrawals {
		if w.ClientGone {
			item(w.Waiter, tagClientGone)
		} else {
			item(w.Waiter, tagWithdrawal)
		}
	}
	for _, r := range h.Revocations {
		item(r.FirstBatch, tagRevocation)
		dst = wire.AppendBytes(wire.AppendBytes(dst, r.Receipt), r.Reply)
	}
	return dst
}

// ReadHeader reads what AppendHeader wrote.
func ReadHeader(r *wire.Reader) Header {
	h := Header{SeenOutcomes: r.Uint()}
	for range r.Count() {
		switch number, tag := r.Uint(), r.Byte(); tag {
		case tagWithdrawal, tagClientGone:
			h.Withdrawals = append(h.Withdrawals, Withdrawal{Waiter: number, ClientGone: tag == tagClientGone})
		case tagAnswered:
			h.PopReceipts, h.Answered = true, number
		case tagRevocation:
			h.Revocations = append(h.Revocations, Revocation{FirstBatch: number, Receipt: r.Bytes(), Reply: r.Bytes()})
		default:
			r.Fail()
		}
	}
	return h
}
