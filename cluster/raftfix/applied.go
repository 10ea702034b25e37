package raftfix

import "github.com/hashicorp/raft"

// skipApplied spares Raft the part of an append that this node has applied.
//
// Raft compares the previous entry and every repeated one with its log, and
// rejects the append if a snapshot has replaced them. The leader then reaches
// further back, and ends up sending the snapshot again. But applied entries are
// committed, so they match those of any leader whose term Raft accepts.
func skipApplied(request *raft.AppendEntriesRequest, applied uint64) {
	if request.PrevLogEntry > applied {
		return
	}
	request.Entries = request.Entries[min(applied, lastVouched(request))-request.PrevLogEntry:]
	request.PrevLogEntry, request.PrevLogTerm = 0, 0 // nothing to compare
}
