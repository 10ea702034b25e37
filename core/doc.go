// Package core says what commands mean. A [State] holds the data and applies
// commands to it; the command table describes them to everyone else.
//
// A State knows no time and no chance but what Advance gives it. So two States
// that get the same calls give the same replies and the same snapshots, on any
// machine, and also if one was restored from a snapshot in between.
//
// A State is not safe for concurrent use. But Read and the methods that only
// look may run beside each other, and a [Frozen] beside anything.
//
// # Adding a command
//
// Each family has a file with its rows of the table and their handlers. A
// handler gets a [store.View] or a [store.Tx], the arguments with the name
// first, and a place for the reply. It writes one reply, or returns an error
// whose text is the reply. It checks first and changes last, in the order of
// Redis 7.2. The arguments are borrowed; the store copies what it keeps. A
// command that wraps another gets that too, already checked, and may run it.
//
// Every node runs every write, and runs it again after a restart. So a handler's
// work must be bounded by the size of its input and of the data that it names:
// limits.go has the limits for the cases where it would not be. Work that shows
// in neither the arguments nor the reply needs a price in scripts_cost.go. A row
// with the flag grows is refused past maxmemory, unless its Growth says otherwise.
package core
