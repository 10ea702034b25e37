// Package snapshots keeps a node's newest Raft snapshot, as one checksummed file.
//
// A snapshot exists once its sink's Close has returned nil, and an older one is
// deleted only after that. A reader that has the older one open can finish.
//
// The log that a snapshot covers may be gone, so an older snapshot is no
// substitute for a damaged one: damage is an error that names the file.
package snapshots

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"holdfast/cluster/datadir"
	"holdfast/cluster/disk"
)

const fileSuffix = ".snapshot"

var validID = regexp.MustCompile(`^\d{20}-\d{20}$`)

// Store is a [raft.SnapshotStore]. It is safe for concurrent use.
type Store struct {
	fs     disk.FS
	dir    string
	logger hclog.Logger
	sinks  atomic.Uint64 // begun so far; keeps temporary names apart

	mu     sync.Mutex
	newest *raft.SnapshotMeta // nil if there is none
	lateID string             // of a snapshot that ended after a newer one, or empty
}

var _ raft.SnapshotStore = (*Store)(nil)

// Open opens the store in the folder dataDir. It checks the whole of the newest
// snapshot, and then removes what a crash left behind. The logger may be nil.
func Open(fsys disk.FS, dataDir string, logger hclog.Logger) (*Store, error) {
	if logger == nil {
		logger = hclog.NewNullLogger()
	}
	s := &Store{fs: fsys, dir: filepath.Join(dataDir, datadir.SnapshotDir), logger: logger}
	if err := disk.MakeDir(fsys, s.dir); err != nil {
		return nil, err
	}
	// A process that was killed may have left a name that is not durable yet.
	if err := fsys.SyncDir(s.dir); err != nil {
		return nil, err
	}
	names, err := fsys.List(s.dir)
	if err != nil {
		return nil, err
	}
	var ids, leftovers []string
	for _, name := range names {
		if id, ok := strings.CutSuffix(name, fileSuffix); ok && validID.MatchString(id) {
			ids = append(ids, id)
		} else if strings.HasSuffix(name, disk.TempSuffix) {
			leftovers = append(leftovers, name)
		}
	}
	if len(ids) > 0 {
		meta, body, err := s.Open(ids[len(ids)-1])
		if err != nil {
			return nil, err
		}
		if err := body.Close(); err != nil {
			return nil, err
		}
		s.newest = meta
		for _, id := range ids[:len(ids)-1] {
			leftovers = append(leftovers, id+fileSuffix)
		}
	}
	for _, name := range leftovers {
		s.remove(filepath.Join(s.dir, name))
	}
	return s, nil
}

func (s *Store) path(id string) string { return filepath.Join(s.dir, id+fileSuffix) }

// Create begins a snapshot. Several may be under way at once.
func (s *Store) Create(version raft.SnapshotVersion, index, term uint64, configuration raft.Configuration,
	configurationIndex uint64, _ raft.Transport,
) (raft.SnapshotSink, error) {
	if version != 1 {
		return nil, fmt.Errorf("unsupported Raft snapshot version %d", version)
	}
	h := header{meta: raft.SnapshotMeta{
		Version: version, ID: snapshotID(index, term), Index: index, Term: term,
		Configuration: configuration.Clone(), ConfigurationIndex: configurationIndex,
	}}
	headerBytes := len(h.encode())
	if headerBytes > maxHeaderBytes {
		return nil, fmt.Errorf("a snapshot header of %d bytes is over the limit of %d", headerBytes, maxHeaderBytes)
	}
	tempPath := filepath.Join(s.dir, fmt.Sprintf("%s.%d%s", h.meta.ID, s.sinks.Add(1), disk.TempSuffix))
	file, err := s.fs.Create(tempPath)
	if err != nil {
		return nil, err
	}
	k := &sink{store: s, tempPath: tempPath, header: h, body: bodyWriter{file: file, headerBytes: int64(headerBytes), digest: xxhash.New()}}
	k.buffer = bufio.NewWriterSize(&k.body, bufferBytes)
	return k, nil
}

// List returns the newest snapshot, if there is one.
func (s *Store) List() ([]*raft.SnapshotMeta, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.newest == nil {
		return nil, nil
	}
	return []*raft.SnapshotMeta{cloneMeta(s.newest)}, nil
}

// Open checks the whole of a snapshot, and returns its metadata and body.
// Damage is reported with an error that wraps [disk.ErrDamaged].
func (s *Store) Open(id string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	if !validID.MatchString(id) {
		return nil, nil, fmt.Errorf("snapshot %q: %w", id, fs.ErrNotExist)
	}
	path := s.path(id)
	file, err := s.fs.Open(path)
	if err != nil {
		return nil, nil, err
	}
	meta, body, err := readFile(path, file)
	if err == nil && meta.ID != id {
		err = disk.Damaged(path, "it holds snapshot %s", meta.ID)
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return meta, struct {
		io.Reader
		io.Closer
	}{body, file}, nil
}

// adopt takes in a durable snapshot and deletes what that makes obsolete. One
// that is not the newest stays until the next ends, since Raft opens a snapshot
// that it has just received by its id.
func (s *Store) adopt(meta *raft.SnapshotMeta) {
	s.mu.Lock()
	obsolete := []string{s.lateID}
	switch {
	case s.newest == nil:
		s.newest = cloneMeta(meta)
	case meta.ID < s.newest.ID:
		s.lateID = meta.ID
	default:
		obsolete = append(obsolete, s.newest.ID)
		s.newest, s.lateID = cloneMeta(meta), ""
	}
	s.mu.Unlock()
	for _, id := range obsolete {
		if id != "" && id != meta.ID {
			s.remove(s.path(id))
		}
	}
}

// remove deletes a file that is of no use. If that fails, the next start tries again.
func (s *Store) remove(path string) {
	if err := s.fs.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.logger.Warn("cannot remove an obsolete snapshot file", "error", err)
	}
}

func cloneMeta(meta *raft.SnapshotMeta) *raft.SnapshotMeta {
	clone := *meta
	clone.Configuration = meta.Configuration.Clone()
	return &clone
}
