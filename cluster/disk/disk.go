// Package disk is the file system as the node's durable state sees it: the few
// calls that it needs, and the envelope that gives each file a version and a
// checksum.
//
// Nothing survives a power loss until it is synced: a file's contents by
// [File.Sync], and its name, or the removal of its name, by [FS.SyncDir]. Until
// then any part of a change may land, in any order. Package simdisk holds its
// users to that.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"reflect"
	"syscall"
)

// TempSuffix ends the name of a file that is not yet complete.
const TempSuffix = ".tmp"

// FS is a file system. What it creates is for the owner only. Its errors name
// the path, and match [fs.ErrNotExist] and [fs.ErrExist] where those apply.
type FS interface {
	// Create opens an empty file, in place of any with that name.
	Create(path string) (File, error)
	// Open opens an existing file for reading and writing.
	Open(path string) (File, error)
	// Rename atomically gives a file another name in the same folder.
	Rename(from, to string) error
	// Remove takes a file's name away. Whoever has it open can go on reading.
	Remove(path string) error
	// Mkdir makes one folder.
	Mkdir(path string) error
	// List returns the names in a folder, sorted.
	List(dir string) ([]string, error)
	// SyncDir makes the names in a folder durable.
	SyncDir(dir string) error
	// Lock keeps other processes from locking a folder, until the result is closed
	// or this one ends. Its error matches [syscall.EWOULDBLOCK] if another has it.
	Lock(dir string) (io.Closer, error)
}

// File is an open file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	// Size returns the length in bytes.
	Size() (int64, error)
	// Sync makes the contents and the length durable. After it has failed,
	// what was written may be lost even if a later Sync succeeds.
	Sync() error
	// BypassCache sends writes straight to the drive where the system allows, which
	// makes a Sync after each cheaper. From then on the file is used only in whole
	// blocks at their boundaries, with memory that [Blocks] gave.
	BypassCache()
}

// BlockBytes is the most that a drive writes as one, and so can tear.
const BlockBytes = 4096

// Blocks returns zeroed memory that starts at a multiple of BlockBytes.
func Blocks(bytes int) []byte {
	room := make([]byte, bytes+BlockBytes)
	skip := -reflect.ValueOf(room).Pointer() % BlockBytes
	return room[skip:][:bytes]
}

// MakeDir durably makes a folder and any missing parents, unless it exists.
func MakeDir(fsys FS, path string) error {
	parent := filepath.Dir(filepath.Clean(path))
	err := fsys.Mkdir(path)
	if errors.Is(err, fs.ErrNotExist) && parent != path {
		if err = MakeDir(fsys, parent); err == nil {
			err = fsys.Mkdir(path)
		}
	}
	existed := errors.Is(err, fs.ErrExist)
	if err != nil && !existed {
		return err
	}
	// A process may have been killed between making the folder and this sync,
	// though not under a parent that is closed to it or is read-only.
	err = fsys.SyncDir(parent)
	if existed && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.EINVAL)) {
		return nil
	}
	return err
}

// ReadFile returns the whole of a file.
func ReadFile(fsys FS, path string) ([]byte, error) {
	file, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Size()
	if err != nil {
		return nil, err
	}
	data := make([]byte, size)
	_, err = io.ReadFull(io.NewSectionReader(file, 0, size), data)
	return data, err
}

// WriteFile durably gives path new contents. A crash leaves the old or the new,
// and perhaps a temporary file that the next call reuses.
func WriteFile(fsys FS, path string, data []byte) error {
	temp := path + TempSuffix
	file, err := fsys.Create(temp)
	if err != nil {
		return err
	}
	if _, err = file.WriteAt(data, 0); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return Publish(fsys, temp, path)
}

// Publish durably renames a file whose contents have been synced.
func Publish(fsys FS, temp, path string) error {
	if err := fsys.Rename(temp, path); err != nil {
		return err
	}
	return fsys.SyncDir(filepath.Dir(path))
}
