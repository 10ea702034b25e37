package job

import "golang.org/x/sys/unix"

// dieWithParent ends the command even if the watchdog is killed with its parent.
func dieWithParent() error { return unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0) }

// adoptOrphans is for containers, whose first process often reaps nobody.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
