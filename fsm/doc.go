// Package fsm is the replicated state machine: it turns the entries of the log
// into changes of a [core.State], applies each batch exactly once, and writes
// and reads snapshots.
//
// It is deterministic. Machines that apply the same entries hold the same
// state and give the same results, whichever snapshots they were restored from
// on the way. The only time and chance that it knows come with the entries.
// It does no I/O of its own and takes no locks.
//
// An error from Apply or Restore means that the input cannot be understood.
// The node must then stop: skipping the input would make its replica differ.
package fsm
