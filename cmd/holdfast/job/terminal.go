package job

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const foregroundPollInterval = 100 * time.Millisecond

// A terminal is this process's controlling one. Only its foreground process
// group may read it, so the job borrows that role.
type terminal struct {
	mu   sync.Mutex
	fd   int // -1 after takeBack
	lent bool
}

func openTerminal() *terminal {
	fd, err := unix.Open("/dev/tty", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	// Ctrl-Z would stop the renewals. Caught, unlike ignored, is not inherited.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTSTP)
	return &terminal{fd: fd}
}

// inForeground reports whether fd is a terminal that this process may read.
func inForeground(fd int) bool {
	group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}

// DieOfInterrupt ends this process by SIGINT if it runs at a terminal, because a
// shell script stops at Ctrl-C only if it got the signal and its command died of
// it. Where a job had the terminal, the script has yet to get it, and tellGroup sends it.
func DieOfInterrupt(tellGroup bool) {
	if !inForeground(syscall.Stdin) {
		return
	}
	target := os.Getpid()
	if tellGroup {
		target = 0
	}
	signal.Reset(syscall.SIGINT)
	_ = syscall.Kill(target, syscall.SIGINT)
	time.Sleep(time.Second) // another thread may be the one to take it
}

// offer starts the job in the foreground, unless this process is part of a
// pipeline. There a pager may need the terminal, and the job gets it on demand.
func (t *terminal) offer(attributes *syscall.SysProcAttr) {
	if t.lent = inForeground(syscall.Stdin) && inForeground(syscall.Stdout); t.lent {
		attributes.Foreground, attributes.Ctty = true, t.fd
	}
}

// resume continues a group that the terminal has stopped: at once after Ctrl-Z,
// since the shell would not get the terminal back, and after an attempt to use
// the terminal as soon as there is one to lend.
func (t *terminal) resume(group int, cause syscall.Signal) {
	switch cause {
	case syscall.SIGTSTP:
		_ = syscall.Kill(-group, syscall.SIGCONT)
	case syscall.SIGTTIN, syscall.SIGTTOU:
		// A shell's "fg" sends no signal to a process that is running.
		for !t.lend(group) {
			time.Sleep(foregroundPollInterval)
		}
	}
}

func (t *terminal) lend(group int) (done bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !inForeground(t.fd) {
		return t.fd < 0
	}
	t.lent = unix.IoctlSetPointerInt(t.fd, unix.TIOCSPGRP, group) == nil
	_ = syscall.Kill(-group, syscall.SIGCONT)
	return true
}

func (t *terminal) takeBack() {
	t.mu.Lock()
	defer t.mu.Unlock()
	// Asking for the terminal from the background would stop this process.
	signal.Ignore(syscall.SIGTTOU)
	// A group that still has members is the shell's, which took the terminal
	// while this process was stopped.
	if holder, err := unix.IoctlGetInt(t.fd, unix.TIOCGPGRP); t.lent && err == nil && syscall.Kill(-holder, 0) != nil {
		_ = unix.IoctlSetPointerInt(t.fd, unix.TIOCSPGRP, syscall.Getpgrp())
	}
	_ = unix.Close(t.fd)
	t.fd = -1
}
