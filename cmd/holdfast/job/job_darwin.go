package job

import "syscall"

func groupAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// adoptOrphans leaves them to launchd, which reaps them.
func adoptOrphans() error { return nil }
