package migrate

// These are upper estimates of what a request takes of a Redis's memory.

const (
	// An argument may be in the query buffer, in the transaction and in a key at once.
	argumentCopies = 3
	// argumentOverheadBytes is for its object, or its entry in a hash table or a skip list.
	argumentOverheadBytes = 64
)

// costBytes is for the commands of a step, what they store, and their replies.
func (s *step) costBytes() int64 {
	cost := s.replyBytes
	for _, c := range s.commands {
		cost += int64(argumentCopies*sizeOf(c) + argumentOverheadBytes*len(c))
	}
	return cost
}

// wholeReplyBytes is for reading a key in one command.
func (k *key) wholeReplyBytes() int64 { return k.maxBytes * k.kind.expansion }

// pieceReplyBytes is for reading a piece that is meant to have so many bytes. No
// command tells how large the elements of a collection are without sending them,
// so its piece may turn out to hold nearly all of the key.
func (k *key) pieceReplyBytes(bytes int64) int64 {
	cost := bytes * k.kind.expansion
	if k.kind.hasElements {
		cost += k.maxBytes
	}
	return cost
}

// pieceBytesWithin returns how large to make the pieces, for a reply of at most budgetBytes.
func (k *key) pieceBytesWithin(budgetBytes int64) int64 {
	return min(max(budgetBytes/k.kind.expansion, minPieceBytes), pieceBytes)
}
