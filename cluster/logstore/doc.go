// Package logstore is Raft's log and stable store: raft-boltdb, behind a journal.
//
// Every write (entries, a deletion, a stable value) is a journal record, and is
// durable when the call returns. None waits for Bolt unless the journal is
// full. In the background the mover carries what the journal holds into Bolt,
// thousands of records to a transaction, together with a checkpoint: which
// record Bolt has reached, which entries exist, and the stable values. Open
// replays the records after the checkpoint. Deleted entries are gone once their
// record is durable; the mover frees their space later, in pieces.
//
// As in raft-boltdb, indexes may have gaps, storing an entry replaces the one
// at its index, and any range may be deleted. A StoreLogs that fails or is cut
// short may keep a prefix of its entries; every other write is atomic.
//
// The store shares the Data and Extensions of entries with its callers, who
// must not change them after StoreLogs or GetLog.
//
// Damage and a failed write or sync are final: [Options.Fatal] is told, and all
// later writes fail. A damaged entry is never returned.
package logstore
