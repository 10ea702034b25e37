package raftfix

import (
	"fmt"

	"github.com/hashicorp/raft"
)

var currentTermKey = []byte("CurrentTerm")

// bootstrap gives a node without log or snapshot its first entry.
//
// BootstrapCluster writes the term and then the entry, and refuses a node that
// has a term. So the term is written here, and it sees an empty stable store.
func bootstrap(config *raft.Config, log raft.LogStore, stable raft.StableStore, snapshots raft.SnapshotStore,
	transport raft.Transport, founders []raft.Server,
) error {
	if len(founders) == 0 {
		return nil
	}
	blank := raft.NewInmemStore()
	if exists, err := raft.HasExistingState(log, blank, snapshots); exists || err != nil {
		return err
	}
	term, err := stable.GetUint64(currentTermKey)
	if err != nil && !isNotFound(err) {
		return fmt.Errorf("cannot read the Raft term: %w", err)
	}
	if err := stable.SetUint64(currentTermKey, max(term, 1)); err != nil {
		return fmt.Errorf("cannot store the Raft term: %w", err)
	}
	return raft.BootstrapCluster(config, log, blank, snapshots, transport, raft.Configuration{Servers: founders})
}
