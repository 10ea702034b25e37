package job

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// groupAttributes also kill the command if the watchdog dies with this process.
func groupAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// adoptOrphans is for containers, whose first process often reaps nobody.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
