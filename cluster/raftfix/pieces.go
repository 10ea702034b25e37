package raftfix

import "github.com/hashicorp/raft"

// maxPieceBytes limits the entries of one append on the wire, unless it has just one.
const maxPieceBytes = 2 << 20

// appendInPieces sends an append as several of bounded size.
//
// Raft limits only the number of entries, so one append could occupy a follower
// for longer than its deadline. The rest is sent rather than dropped, since Raft
// would load it from the disk again for every piece.
//
// Raft learns what was sent from request.Entries after the call, so that is cut
// to what the follower has confirmed.
func (f *follower) appendInPieces(address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	rest := request.Entries
	request.Entries = rest[:pieceLength(rest)]
	rest = rest[len(request.Entries):]
	if err := f.append(address, request, response); err != nil || needsBackoff(request, response) {
		clear(rest) // the wait may be long
		return f.appendPatiently(request, response, err)
	}
	for response.Success && len(rest) > 0 && f.transport.node.leads(f.term) {
		piece, previous := *request, request.Entries[len(request.Entries)-1]
		piece.PrevLogEntry, piece.PrevLogTerm, piece.Entries = previous.Index, previous.Term, rest[:pieceLength(rest)]
		var verdict raft.AppendEntriesResponse
		if f.append(address, &piece, &verdict) != nil || !verdict.Success {
			break // Raft's next append meets the same trouble
		}
		request.Entries = request.Entries[:len(request.Entries)+len(piece.Entries)]
		rest = rest[len(piece.Entries):]
	}
	return nil
}

func pieceLength(entries []*raft.Log) int {
	bytes := 0
	for i, entry := range entries {
		if bytes += len(entry.Data) + len(entry.Extensions); bytes > maxPieceBytes && i > 0 {
			return i
		}
	}
	return len(entries)
}
