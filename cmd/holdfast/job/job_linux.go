package job

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// groupAttributes also kill the command if the watchdog dies with this process.
func groupAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// dieWithParent repeats that for the calling thread, since only the first has it.
func dieWithParent() error { return unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0) }

// adoptOrphans is for containers, whose first process often reaps nobody.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
