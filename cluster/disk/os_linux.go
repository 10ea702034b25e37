package disk

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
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

// BypassCache leaves the file as it is unless the kernel vouches that aligned blocks will do.
func (f osFile) BypassCache() {
	var info unix.Statx_t
	err := unix.Statx(int(f.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_DIOALIGN, &info)
	if err == nil && info.Dio_offset_align > 0 && max(info.Dio_offset_align, info.Dio_mem_align) <= BlockBytes {
		_, _ = unix.FcntlInt(f.Fd(), unix.F_SETFL, unix.O_DIRECT) // else the cache stays in use
	}
}
