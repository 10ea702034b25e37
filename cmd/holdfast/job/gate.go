package job

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"syscall"
)

// GateCommand, as this program's first argument, must make it call Gate with the others.
const GateCommand = "lock-gate"

// Gate is how a job's process begins. It becomes the command once the watchdog knows
// its group, so the command never runs unwatched. It returns only if that fails.
func Gate(args []string) error {
	if len(args) < 3 {
		return errors.New(GateCommand + ` is for "holdfast lock" alone`)
	}
	fd, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	latch, path, args := os.NewFile(uintptr(fd), "latch"), args[1], args[2:]
	runtime.LockOSThread() // the command inherits this thread's settings
	if err := dieWithParent(); err != nil {
		return err
	}
	if _, err := latch.Read(make([]byte, 1)); err != nil {
		return errors.New("the lock's holder ended before the command began")
	}
	syscall.CloseOnExec(fd)
	defer latch.Close()

	err = syscall.Exec(path, args, os.Environ())
	if errors.Is(err, syscall.ENOEXEC) { // a script without "#!", which shells and flock run too
		err = syscall.Exec("/bin/sh", append([]string{"sh", path}, args[1:]...), os.Environ())
	}
	return &os.PathError{Op: "running", Path: path, Err: err}
}

// startGate starts a process that waits in Gate until a byte is written to latch.
func startGate(spec Spec, attributes *syscall.SysProcAttr) (pid int, latch *os.File, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, nil, err
	}
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return 0, nil, err
	}
	// The far end is inherited under its own number, so it hides no file that is meant for the command.
	near, far := ends[0], ends[1]
	syscall.CloseOnExec(near)
	defer syscall.Close(far)
	args := append([]string{self, GateCommand, strconv.Itoa(far), spec.Path}, spec.Args...)
	pid, err = syscall.ForkExec(self, args, &syscall.ProcAttr{Env: spec.Env, Files: []uintptr{0, 1, 2}, Sys: attributes})
	if err != nil {
		_ = syscall.Close(near)
		return 0, nil, err
	}
	return pid, os.NewFile(uintptr(near), "latch"), nil
}
