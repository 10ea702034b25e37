// Package datadir owns a node's data folder: its lock, the identity that it
// gives the node, and the cluster secret that a lone node keeps there.
//
// [Open] accepts a new folder or a whole one. A node that ran on part of its
// files would vote without remembering what it had promised, so such a folder
// is refused. Every refusal is one line that says what to do, and changes nothing.
package datadir

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"holdfast/cluster/disk"
	"holdfast/cluster/sleeplock"
)

// The names in a data folder.
const (
	IdentityFile = "identity"
	SecretFile   = "cluster.secret"
	BoltFile     = "raft.db"
	JournalFile  = "raft.journal"
	SnapshotDir  = "snapshots"
	// SecondClusterFile is empty. While it is there, the node does not start.
	SecondClusterFile = "second-cluster"
)

// DefaultName is that of a node that was given none.
const DefaultName = "n1"

// Dir is an open, locked data folder. It is safe for concurrent use.
type Dir struct {
	fs   disk.FS
	path string
	lock io.Closer

	updating sleeplock.Mutex // held across the write, so that readers need not wait for a disk
	closed   bool            // guarded by updating

	mu       sync.Mutex
	identity Identity
}

// Open locks the folder at path, making it if need be, and durably counts one
// more boot. An empty name stands for the stored one, or "n1" in a new folder.
func Open(fsys disk.FS, path, name string) (*Dir, error) {
	if name != "" {
		if err := CheckName(name); err != nil {
			return nil, err
		}
	}
	if err := disk.MakeDir(fsys, path); err != nil {
		return nil, unusable(path, err)
	}
	lock, err := lockFolder(fsys, path)
	if err != nil {
		return nil, err
	}
	if err := settle(fsys, path); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	dir, err := boot(fsys, path, name)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	dir.lock = lock
	return dir, nil
}

func lockFolder(fsys disk.FS, path string) (io.Closer, error) {
	lock, err := fsys.Lock(path)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, fmt.Errorf("data folder %s is in use by another process: stop that one, or give this node its own --dir", path)
	}
	if err != nil {
		return nil, unusable(path, err)
	}
	return lock, nil
}

func unusable(path string, cause error) error {
	return fmt.Errorf("cannot use data folder %s (%w): give --dir a folder that this user can write", path, cause)
}

func boot(fsys disk.FS, path, name string) (*Dir, error) {
	files, err := fsys.List(path)
	if err != nil {
		return nil, unusable(path, err)
	}
	dir := &Dir{fs: fsys, path: path}
	if slices.Contains(files, IdentityFile) {
		err = dir.load(files, name)
	} else {
		dir.identity = newIdentity(cmp.Or(name, DefaultName))
		err = checkUnused(path, files)
	}
	if err != nil {
		return nil, err
	}
	if err := dir.Update(func(id *Identity) { id.Boots++ }); err != nil {
		return nil, unusable(path, err)
	}
	return dir, nil
}

func (d *Dir) load(files []string, name string) error {
	path := d.File(IdentityFile)
	data, err := disk.ReadFile(d.fs, path)
	if err != nil {
		return unusable(d.path, err)
	}
	if d.identity, err = decodeIdentity(path, data); err != nil {
		return err
	}
	if name != "" && name != d.identity.Name {
		return fmt.Errorf("data folder %s belongs to node %q, not %q: start with --id %s, or give this node its own --dir",
			d.path, d.identity.Name, name, d.identity.Name)
	}
	for _, needed := range []string{BoltFile, JournalFile} {
		if d.identity.Cluster != "" && !slices.Contains(files, needed) {
			return disk.Damaged(d.path, "%s is missing", needed)
		}
	}
	return nil
}

// checkUnused accepts the files of a folder that has no identity if they are
// what a fresh volume, an operator or an interrupted first start leaves.
func checkUnused(path string, files []string) error {
	for _, file := range files {
		if file == BoltFile || file == JournalFile {
			return disk.Damaged(path, "it has %s, but %s is missing", file, IdentityFile)
		}
	}
	for _, file := range files {
		switch {
		case file == "lost+found", file == SecretFile, file == IdentityFile+disk.TempSuffix:
		case strings.HasPrefix(file, SecretFile) && strings.HasSuffix(file, disk.TempSuffix):
		default:
			return fmt.Errorf("%s holds %q and is not a Holdfast data folder: give --dir a new or empty folder", path, file)
		}
	}
	return nil
}

// Path returns the path that the folder was opened by.
func (d *Dir) Path() string { return d.path }

// File returns the path of a file in the folder.
func (d *Dir) File(name string) string { return filepath.Join(d.path, name) }

// MarkSecondCluster durably makes SecondClusterFile.
func (d *Dir) MarkSecondCluster() error {
	d.updating.Lock()
	defer d.updating.Unlock()
	if d.closed {
		return nil // the next start hears the same call
	}
	return disk.WriteFile(d.fs, d.File(SecondClusterFile), nil)
}

// IsSecondCluster reports whether SecondClusterFile is there.
func (d *Dir) IsSecondCluster() (bool, error) {
	files, err := d.fs.List(d.path)
	if err != nil {
		return false, unusable(d.path, err)
	}
	return slices.Contains(files, SecondClusterFile), nil
}

// Identity returns a copy of the stored identity.
func (d *Dir) Identity() Identity {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.identity.clone()
}

// Update changes the identity atomically and durably. After an error, Identity
// still returns the old one, and the next Open may find either.
func (d *Dir) Update(change func(*Identity)) error {
	d.updating.Lock()
	defer d.updating.Unlock()
	if d.closed {
		return fmt.Errorf("data folder %s: %w", d.path, os.ErrClosed)
	}
	next := d.Identity()
	change(&next)
	if err := disk.WriteFile(d.fs, d.File(IdentityFile), next.encode()); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.identity = next.clone()
	return nil
}

// Secret returns the folder's own cluster secret, making it if it is missing.
func (d *Dir) Secret() (string, error) {
	path := d.File(SecretFile)
	if _, err := InitSecret(path); err != nil {
		return "", err
	}
	return ReadSecret(path)
}

// Close unlocks the folder. Further calls do nothing.
func (d *Dir) Close() error {
	d.updating.Lock()
	defer d.updating.Unlock()
	if d.closed {
		return nil
	}
	d.closed = true
	return d.lock.Close()
}
