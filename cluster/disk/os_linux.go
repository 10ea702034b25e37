package disk

import (
	"errors"
	"os"
	"syscall"
)

// Sync leaves the file's times out, so that an overwrite in place costs no
// commit of the file system's own journal.
func (f osFile) Sync() error {
	for {
		err := syscall.Fdatasync(int(f.Fd()))
		if err == nil {
			return nil
		}
		if !errors.Is(err, syscall.EINTR) {
			return &os.PathError{Op: "fdatasync", Path: f.Name(), Err: err}
		}
	}
}
