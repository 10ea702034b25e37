package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"holdfast/cluster/disk"
)

// A folder's new files are made in a folder inside it, whose name is the prefix,
// the new instance id, and disk.TempSuffix. Dropping that suffix is the one step
// that decides. Then the files move up, and those that they replace move aside.
const (
	incomingPrefix = "incoming-"
	replacedPrefix = "before-"
)

// OpenUsed locks a folder that has belonged to a cluster, and counts no boot.
func OpenUsed(path string) (*Dir, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no folder %s: give --dir the node's data folder", path)
	}
	return openIdle(path, func(d *Dir, files []string) error {
		if slices.Contains(files, IdentityFile) {
			if err := d.load(files, ""); err != nil || d.identity.Cluster != "" {
				return err
			}
		} else if err := checkUnused(path, files); errors.Is(err, disk.ErrDamaged) {
			return err
		}
		return fmt.Errorf("%s holds no cluster's data: give --dir the node's data folder", path)
	})
}

// OpenUnused locks a folder that holds no data, making it if need be.
func OpenUnused(path string) (*Dir, error) {
	if err := disk.MakeDir(disk.OS{}, path); err != nil {
		return nil, unusable(path, err)
	}
	return openIdle(path, func(_ *Dir, files []string) error {
		if checkUnused(path, slices.DeleteFunc(files, isUnfinished)) != nil {
			return fmt.Errorf("%s is not empty: move it aside, or give --dir a new or empty folder", path)
		}
		return nil
	})
}

// CheckUnused returns the refusal that OpenUnused would, and makes no folder.
func CheckUnused(path string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	dir, err := OpenUnused(path)
	if err != nil {
		return err
	}
	return dir.Close()
}

func openIdle(path string, check func(d *Dir, files []string) error) (*Dir, error) {
	lock, err := lockFolder(disk.OS{}, path)
	if err != nil {
		return nil, err
	}
	dir := &Dir{fs: disk.OS{}, path: path, lock: lock}
	files, err := finishReplacing(dir.fs, path)
	if err == nil {
		err = check(dir, files)
	}
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return dir, nil
}

// A Filler makes a log and snapshots in the folder at path, and gives a new
// identity its cluster.
type Filler func(path string, identity *Identity) error

// Replace gives the folder a new instance, with what fill makes. A crash leaves
// the folder as it was, or as the next opening completes it. The files that were
// replaced, if any, are in the folder kept.
func (d *Dir) Replace(name string, fill Filler) (kept string, err error) {
	identity := newIdentity(name)
	incoming := filepath.Join(d.path, incomingPrefix+identity.Instance)
	if err := d.prepare(incoming+disk.TempSuffix, identity, fill); err != nil {
		return "", errors.Join(err, os.RemoveAll(incoming+disk.TempSuffix))
	}
	if err := disk.Publish(d.fs, incoming+disk.TempSuffix, incoming); err != nil {
		return "", err
	}
	if d.Identity().Cluster != "" {
		kept = filepath.Join(d.path, replacedPrefix+identity.Instance)
	}
	_, err = finishReplacing(d.fs, d.path)
	return kept, err
}

func (d *Dir) prepare(temp string, identity Identity, fill Filler) error {
	files, err := d.fs.List(d.path)
	if err != nil {
		return err
	}
	if err := disk.MakeDir(d.fs, temp); err != nil {
		return unusable(d.path, err)
	}
	for _, file := range files {
		if isUnfinished(file) {
			if err := os.RemoveAll(filepath.Join(d.path, file)); err != nil {
				return err
			}
		}
	}
	if err := fill(temp, &identity); err != nil {
		return err
	}
	return disk.WriteFile(d.fs, filepath.Join(temp, IdentityFile), identity.encode())
}

func isUnfinished(file string) bool {
	return strings.HasPrefix(file, incomingPrefix) && strings.HasSuffix(file, disk.TempSuffix)
}

// settle prepares a locked folder for a boot.
func settle(fsys disk.FS, path string) error {
	files, err := finishReplacing(fsys, path)
	if slices.ContainsFunc(files, isUnfinished) && !slices.Contains(files, IdentityFile) {
		// An empty cluster in its place would give out the old tokens again.
		return fmt.Errorf("a restore into %s was interrupted: run it again", path)
	}
	return err
}

// finishReplacing completes a Replace that was decided, and lists the folder.
func finishReplacing(fsys disk.FS, path string) ([]string, error) {
	files, err := fsys.List(path)
	for _, file := range files {
		instance, incoming := strings.CutPrefix(file, incomingPrefix)
		if incoming && len(instance) == 2*instanceBytes && err == nil {
			if err = moveIn(path, instance); err == nil {
				return finishReplacing(fsys, path)
			}
		}
	}
	if err != nil {
		return nil, unusable(path, err)
	}
	return files, nil
}

// moveIn may be cut short anywhere, and called again.
func moveIn(path, instance string) error {
	incoming, replaced := filepath.Join(path, incomingPrefix+instance), filepath.Join(path, replacedPrefix+instance)
	files, err := disk.OS{}.List(incoming)
	if err != nil {
		return err
	}
	for _, file := range files {
		if _, err := os.Lstat(filepath.Join(path, file)); err == nil {
			if err := move(file, path, replaced); err != nil {
				return err
			}
		}
		if err := move(file, incoming, path); err != nil {
			return err
		}
	}
	if err := os.Remove(incoming); err != nil {
		return err
	}
	return disk.OS{}.SyncDir(path)
}

// move durably takes a file from one folder to another, which it makes if need be.
func move(file, from, to string) error {
	if err := disk.MakeDir(disk.OS{}, to); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(from, file), filepath.Join(to, file)); err != nil {
		return err
	}
	return errors.Join(disk.OS{}.SyncDir(to), disk.OS{}.SyncDir(from))
}
