package disk

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// OS is the operating system's [FS].
type OS struct{}

// Create implements [FS].
func (OS) Create(path string) (File, error) { return openFile(path, os.O_CREATE|os.O_TRUNC) }

// Open implements [FS].
func (OS) Open(path string) (File, error) { return openFile(path, 0) }

// Rename implements [FS].
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// Remove implements [FS].
func (OS) Remove(path string) error { return os.Remove(path) }

// Mkdir implements [FS].
func (OS) Mkdir(path string) error { return os.Mkdir(path, 0o700) }

// List implements [FS].
func (OS) List(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// SyncDir implements [FS].
func (OS) SyncDir(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Lock implements [FS]. It locks the folder itself, which leaves no file in a foreign one.
func (OS) Lock(dir string) (io.Closer, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = folder.Close()
		return nil, err
	}
	return folderLock{folder}, nil
}

type folderLock struct{ folder *os.File }

// Close unlocks first: a child process between fork and exec shares the
// descriptor, and would keep the lock for a moment.
func (l folderLock) Close() error {
	return errors.Join(syscall.Flock(int(l.folder.Fd()), syscall.LOCK_UN), l.folder.Close())
}

// osFile takes Sync from os.File except on Linux. On macOS that is
// F_FULLFSYNC, which unlike fsync there empties the drive's cache.
type osFile struct{ *os.File }

func openFile(path string, flags int) (File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|flags, 0o600)
	if err != nil {
		return nil, err
	}
	return osFile{file}, nil
}

func (f osFile) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
