package leader

import (
	"fmt"

	"holdfast/core"
	"holdfast/fsm"
)

// checkRoom refuses a node that the data would leave no memory to work in.
func (r *Reign) checkRoom(name string, c core.Capacity) error {
	if dataBytes := r.Replica.Progress().MemoryBytes; c.NodeBytes != 0 && c.NodeBytes < 2*dataBytes {
		return fmt.Errorf("%s has %d MiB of memory, and needs at least twice the %d MiB of data", name, c.NodeBytes>>20, dataBytes>>20)
	}
	return nil
}

// tendCapacity logs what all voters have room for, if that has changed. While
// there is a voter that this node has never heard, it can only fall.
func (r *Reign) tendCapacity() error {
	var logged core.Capacity
	if err := r.Replica.View(func(m *fsm.Machine) error {
		logged = m.Capacity()
		return nil
	}); err != nil {
		return err
	}
	least := r.Capacity
	for _, voter := range r.roster().Voters {
		switch health := r.Peers.Health(voter.ID); {
		case voter.ID == r.self.ID:
		case health.Self.ID == voter.ID:
			least = least.Least(health.Capacity)
		default:
			least = least.Least(logged)
		}
	}
	if least == logged {
		return nil
	}
	r.Logger.Info("recording the voters' memory", "smallest-bytes", least.NodeBytes, "room-for-data-bytes", least.DataBytes)
	return r.commit(fsm.Entry{Op: fsm.OpCapacity, Capacity: least})
}
