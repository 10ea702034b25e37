// Package job runs a command as a process group that can be ended as a whole,
// and that ends by a deadline even if this process is stopped or killed.
//
// A process that leaves the group, as a daemon does, is out of its reach. The
// package reaps every child of this process, so a program runs one Job and
// waits for no other child.
package job

import (
	"errors"
	"fmt"
	"runtime"
	"syscall"
	"time"
)

const (
	pollInterval = 5 * time.Millisecond
	// killLimit is how long a process may take to die of SIGKILL.
	killLimit = 5 * time.Second
)

// A Spec says what to run.
type Spec struct {
	Path      string
	Args, Env []string  // Args begins with the command's name
	Deadline  time.Time // see Extend
	// WatchdogArgs make this program call Watch on its standard input.
	WatchdogArgs []string
}

// A Job is a running command, with this process's standard files.
type Job struct {
	group    int // also the command's pid
	watchdog *watchdog
	terminal *terminal // nil if there is none
	begun    chan struct{}
	exited   chan struct{}
	status   syscall.WaitStatus // set before exited closes
}

// Start runs the command, which reports by itself if it cannot be run. The caller must call End.
func Start(spec Spec) (*Job, error) {
	if err := adoptOrphans(); err != nil {
		return nil, fmt.Errorf("becoming the reaper of the command's children: %w", err)
	}
	dog, err := startWatchdog(spec.WatchdogArgs)
	if err != nil {
		return nil, fmt.Errorf("starting the watchdog: %w", err)
	}
	j := &Job{watchdog: dog, terminal: openTerminal(), begun: make(chan struct{}), exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the signal for a parent's death when the forking thread ends.
		runtime.LockOSThread()
		err := j.fork(spec)
		if started <- err; err == nil {
			j.reap()
		}
	}()
	if err := <-started; err != nil {
		j.close()
		return nil, err
	}
	return j, nil
}

func (j *Job) fork(spec Spec) error {
	attributes := groupAttributes()
	if j.terminal != nil {
		j.terminal.offer(attributes)
	}
	group, latch, err := startGate(spec, attributes)
	if err != nil {
		return fmt.Errorf("starting the command: %w", err)
	}
	j.group = group
	if j.Extend(spec.Deadline); !time.Now().Before(spec.Deadline) {
		_ = syscall.Kill(group, syscall.SIGKILL)
		_, _ = syscall.Wait4(group, nil, 0, nil)
		_ = latch.Close()
		return errors.New("this process was held up until it was too late to start the command")
	}
	_, _ = latch.Write([]byte{1}) // if the gate has died, reap finds that
	go func() {
		_, _ = latch.Read(make([]byte, 1)) // the other end closes as the gate becomes the command
		_ = latch.Close()
		close(j.begun)
	}()
	return nil
}

// reap collects orphans too: as zombies they would count as members of the group.
func (j *Job) reap() {
	command := j.group
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WUNTRACED, nil)
		switch {
		case errors.Is(err, syscall.ECHILD):
			return
		case pid != command:
		case !status.Stopped():
			j.status, command = status, 0 // an orphan may get the same pid
			close(j.exited)
		case j.terminal != nil:
			go j.terminal.resume(j.group, status.StopSignal())
		}
	}
}

// Begun is closed once signals reach the command, rather than its gate.
func (j *Job) Begun() <-chan struct{} { return j.begun }

// Exited is closed when the command has ended. Its children may live on.
func (j *Job) Exited() <-chan struct{} { return j.exited }

// Status is the exit status as a shell gives it, once Exited is closed.
func (j *Job) Status() int {
	if j.status.Signaled() {
		return SignalStatus(j.status.Signal())
	}
	return j.status.ExitStatus()
}

// Interrupted reports whether the command died of SIGINT, once Exited is closed.
func (j *Job) Interrupted() bool { return j.status.Signaled() && j.status.Signal() == syscall.SIGINT }

// SignalStatus is a shell's exit status for a command that died of a signal.
func SignalStatus(signal syscall.Signal) int { return 128 + int(signal) }

// Extend sets the time at which the watchdog kills the group.
func (j *Job) Extend(deadline time.Time) { j.watchdog.order(j.group, deadline) }

// Signal sends a signal to the group, and wakes it so that it can act on it.
func (j *Job) Signal(signal syscall.Signal) {
	_ = syscall.Kill(-j.group, signal)
	_ = syscall.Kill(-j.group, syscall.SIGCONT)
}

// End ends what is left of the group: with SIGTERM, and from killAt on with
// SIGKILL. It returns nil once no process is left.
func (j *Job) End(killAt time.Time) error {
	defer j.close()
	if time.Now().Before(killAt) {
		j.Signal(syscall.SIGTERM)
	}
	if j.emptiesBy(killAt, 0) || j.emptiesBy(time.Now().Add(killLimit), syscall.SIGKILL) {
		return nil
	}
	return fmt.Errorf("process group %d outlives SIGKILL: part of it belongs to another user, or hangs in the kernel", j.group)
}

// emptiesBy sends signal until the group is empty. Signal 0 only looks.
func (j *Job) emptiesBy(deadline time.Time, signal syscall.Signal) bool {
	for !errors.Is(syscall.Kill(-j.group, signal), syscall.ESRCH) {
		left := time.Until(deadline)
		if left <= 0 {
			return false
		}
		time.Sleep(min(left, pollInterval))
	}
	return true
}

func (j *Job) close() {
	j.watchdog.dismiss()
	if j.terminal != nil {
		j.terminal.takeBack()
	}
}
