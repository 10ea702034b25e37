package job

import (
	"encoding/binary"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// An order replaces the one before it.
type order struct {
	Group  int64         // 0: there is nothing to kill
	KillAt time.Duration // by sharedClock, so that a delayed order does not run late
}

// sharedClock is monotonic, and the same in every process.
func sharedClock() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // fails only for an unknown clock
	return time.Duration(now.Nano())
}

// Watch is the watchdog process. It kills the group of the last order when that
// falls due, or when the orders end because their sender has died.
func Watch(input io.Reader) {
	orders := make(chan order)
	go func() {
		defer close(orders)
		for next := (order{}); binary.Read(input, binary.NativeEndian, &next) == nil; {
			orders <- next
		}
	}()
	last, watching := <-orders
	for watching {
		select {
		case next, open := <-orders:
			if watching = open; open {
				last = next
			}
		case <-time.After(last.KillAt - sharedClock()):
			watching = false
		}
	}
	if last.Group > 1 { // to kill, -1 means every process
		_ = syscall.Kill(-int(last.Group), syscall.SIGKILL)
	}
}

// A watchdog is this process's end of one that runs Watch.
type watchdog struct{ orders *os.File }

func startWatchdog(args []string) (*watchdog, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	input, orders, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	// In a session of its own, it is spared what is sent to this process's group.
	process, err := os.StartProcess(self, append([]string{self}, args...), &os.ProcAttr{
		Files: []*os.File{input, os.Stderr, os.Stderr}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		_ = orders.Close()
		return nil, err
	}
	return &watchdog{orders}, process.Release()
}

// order ignores a watchdog that has died: this process keeps the deadline too.
func (w *watchdog) order(group int, killAt time.Time) {
	// The clock is read first, so that a pause in between errs on the early side.
	now := sharedClock()
	_ = binary.Write(w.orders, binary.NativeEndian, order{int64(group), now + time.Until(killAt)})
}

func (w *watchdog) dismiss() {
	w.order(0, time.Now())
	_ = w.orders.Close()
}
