package rebuild

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"holdfast/cluster/backup"
	"holdfast/cluster/datadir"
	"holdfast/cluster/disk"
	"holdfast/cluster/logstore"
	"holdfast/cluster/raftfix"
	"holdfast/cluster/replica"
	"holdfast/cluster/snapshots"
	"holdfast/core/acl"
	"holdfast/core/topics"
	"holdfast/fsm"
	"holdfast/fsm/batch"
)

// ReadBackup reads and checks the whole of a backup.
func ReadBackup(from io.Reader) (*Remains, error) {
	in, err := backup.NewReader(from)
	if err != nil {
		return nil, err
	}
	l := newLoader(io.Discard)
	err = l.restore(io.NopCloser(in))
	// A cut or damaged file is the cause of whatever else went wrong.
	if err := cmp.Or(in.Finish(), err); err != nil {
		return nil, err
	}
	return l.remains(in.Header.Cluster, l.replica.Progress().Applied)
}

// ReadFolder replays all that a member has stored, and copies that to progress.
//
// A member does not store which entries have committed. Its last ones may have been
// acknowledged, so all are kept. Those that were not had no answer or UNCERTAIN,
// which allows them to apply.
func ReadFolder(dir *datadir.Dir, progress io.Writer) (*Remains, error) {
	store, err := snapshots.Open(disk.OS{}, dir.Path(), nil)
	if err != nil {
		return nil, err
	}
	var last fsm.Position
	l := newLoader(progress)
	err = logstore.Read(dir.Path(), func(log raft.LogStore) (err error) {
		last.Index, last.Term, err = raftfix.Replay(log, store, l.restore, l.apply)
		return err
	})
	if err != nil {
		return nil, err
	}
	return l.remains(dir.Identity().Cluster, last)
}

// A loader is a replica without a node around it.
type loader struct {
	replica  *replica.Replica
	progress io.Writer
	users    *acl.Table
	fault    error
}

func newLoader(progress io.Writer) *loader {
	l := &loader{progress: progress}
	l.replica = replica.New(context.Background(), l, func(err error) { l.fault = err }, hclog.NewNullLogger())
	return l
}

func (l *loader) restore(snapshot io.ReadCloser) error {
	return l.replica.Restore(io.NopCloser(io.TeeReader(snapshot, l.progress)))
}

func (l *loader) apply(entry *raft.Log) error {
	l.replica.Apply(entry)
	_, err := l.progress.Write(entry.Data)
	return cmp.Or(l.fault, err)
}

func (l *loader) remains(cluster string, last fsm.Position) (*Remains, error) {
	r := &Remains{Cluster: cluster, Position: last, users: l.users}
	err := l.replica.View(func(m *fsm.Machine) error {
		if r.machine = m; m.Now().ElapsedUs == 0 {
			return errors.New("the node never received its cluster's data")
		}
		return nil
	})
	return r, err
}

// A loader is its replica's audience, and has no subscribers.
func (*loader) Hear(fsm.Position, batch.Origin, topics.Notice) {}
func (*loader) Skip()                                          {}
func (l *loader) LearnUsers(users *acl.Table)                  { l.users = users }
