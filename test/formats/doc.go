// Package formats tests that this build opens what each version of the stored
// formats has left on disk, and makes the same of it.
//
// A folder testdata/vN is written once, by "make keep-formats", and never changed:
//
//	data.zip     a killed node's folder, a backup taken just before, and replies.txt
//	answers.txt  a transcript of what both must hold
//
// The folder has the state of state.txt three times: in its snapshot, in entries in
// Bolt, and in entries that only the journal has.
//
// The meaning of a logged command is part of the format too. So Bolt also has the
// data commands of all conformance transcripts, each under ONCE. That makes the reply
// which a replay computes a part of the state, and replies.txt asks for each again.
// FLUSHALL is among them, so the snapshot's keys are looked at in the same way, first.
//
// The data is dated a century ahead. On any day until then, a node that opens it
// counts no downtime, and finds every TTL, lease and ONCE record as it was.
package formats
