package job

import "syscall"

func groupAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// dieWithParent leaves that to the watchdog.
func dieWithParent() error { return nil }

// adoptOrphans leaves them to launchd, which reaps them.
func adoptOrphans() error { return nil }
