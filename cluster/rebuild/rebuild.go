// Package rebuild makes a new one-node cluster of what is left of an old one: a
// backup, or the folder of a surviving member.
//
// The remains are read whole, into memory, before anything is written. The new
// folder has a new instance and a new cluster id, so no link between it and an old
// member is accepted. Its snapshot has no members: the node adds itself when it
// first starts, and knows its addresses.
package rebuild

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/hashicorp/raft"

	"holdfast/cluster/datadir"
	"holdfast/cluster/disk"
	"holdfast/cluster/logstore"
	"holdfast/cluster/peer"
	"holdfast/cluster/snapshots"
	"holdfast/core"
	"holdfast/core/acl"
	"holdfast/fsm"
)

// Remains are the last known state of a cluster.
type Remains struct {
	Cluster  string       // the old id
	Position fsm.Position // of the last entry, in the old log
	machine  *fsm.Machine
	users    *acl.Table
}

// Time returns when the state was current, by the old cluster's clock.
func (r *Remains) Time() time.Time { return time.UnixMicro(r.machine.Now().WallUs()) }

// Leases counts the locks' leases that still run at now, and says for how long the longest does.
func (r *Remains) Leases(now time.Time) (count int, longestUs int64) {
	nowUs := r.machine.Now().ElapsedUs + r.ageUs(now)
	count, untilUs := r.machine.Leases(nowUs)
	return count, max(untilUs-nowUs, 0)
}

func (r *Remains) ageUs(now time.Time) int64 { return max(now.UnixMicro()-r.Time().UnixMicro(), 0) }

const (
	// StepsPerSecond is the fastest drawing of tokens or IDs that the default skip covers.
	StepsPerSecond = 1_000_000
	// clockSlack is how far two hosts' clocks may differ without one being wrong.
	clockSlack = 10 * time.Second
)

// DefaultSkip returns StepsPerSecond, and as many again for each second from the
// state's time to now. It rises with every microsecond, so a later restore of the
// same backup passes what an earlier one has given out. It fails if the state is
// from the future, since nobody can then tell how old it is.
func (r *Remains) DefaultSkip(now time.Time) (steps int64, ok bool) {
	const stepsPerUs = StepsPerSecond / int64(time.Second/time.Microsecond)
	return StepsPerSecond + stepsPerUs*r.ageUs(now), r.Time().Before(now.Add(clockSlack))
}

// StartOver skips so many tokens and IDs, and forgets the old members.
func (r *Remains) StartOver(steps int64) (core.Skip, error) { return r.machine.StartOver(steps) }

// Install follows StartOver. It makes dir the folder of a new cluster's only node,
// as [datadir.Dir.Replace] does, and copies to progress what it writes.
func (r *Remains) Install(dir *datadir.Dir, name string, progress io.Writer) (kept string, err error) {
	return dir.Replace(name, func(path string, identity *datadir.Identity) error {
		founder := peer.Member{ID: peer.NewID(identity.Name, identity.Instance)}
		identity.Cluster, identity.Founders = successorID(r.Cluster), []string{string(founder.Address())}
		// Without them, the node would be open to anyone until it has loaded the snapshot.
		if err := datadir.FillUsers(path, identity, r.users.Encode(0)); err != nil {
			return err
		}
		store, err := snapshots.Open(disk.OS{}, path, nil)
		if err != nil {
			return err
		}
		sink, err := store.Create(raft.SnapshotVersionMax, fsm.Beginning.Index, fsm.Beginning.Term, raft.Configuration{}, 0, nil)
		if err != nil {
			return err
		}
		if err := r.machine.Snapshot().Write(io.MultiWriter(sink, progress)); err != nil {
			return errors.Join(err, sink.Cancel())
		}
		if err := sink.Close(); err != nil {
			return err
		}
		log, err := logstore.Open(logstore.RealStorage(), path, logstore.Options{})
		if err != nil {
			return err
		}
		return log.Close()
	})
}

// The first half of a new cluster's id comes from the old one's, and the rest is random.
const idBytes = 16

func successorID(old string) string {
	id := sha256.Sum256([]byte(old))
	_, _ = rand.Read(id[idBytes/2:]) // documented never to fail
	return hex.EncodeToString(id[:idBytes])
}

// Siblings reports whether another cluster was rebuilt from the same one as a rebuilt cluster.
func Siblings(rebuilt, other string) bool {
	return strings.HasPrefix(other, rebuilt[:len(rebuilt)/2])
}
