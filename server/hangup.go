package server

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A write to a client that has closed its connection succeeds, and is lost. So
// before a reply that gives something away, the server asks the kernel.

const (
	// probeBytes of a reply tell only its type.
	probeBytes = 1
	// probeLimit is the longest round trip in which a probe finds a client gone.
	probeLimit = 100 * time.Millisecond
)

// hungUp reports whether the client has stopped sending for good, also if not all
// of its input has been read. It may still be reading.
func (s *socket) hungUp() (hungUp bool) {
	s.control(func(fd int) {
		polled := [...]unix.PollFd{{Fd: int32(fd), Events: pollHangUp}}
		ready, err := unix.Poll(polled[:], 0)
		hungUp = err == nil && ready > 0
	})
	return hungUp
}

// probe sends the start of the output to a client that has hung up. One that has
// closed answers with a reset, which probe returns. One that has only half-closed
// looks the same until then, and is owed its replies.
func (s *socket) probe(output []byte) (sent int, err error) {
	if s.probed {
		return 0, nil // so a long pipeline is held up only once
	}
	s.probed = true
	sent, err = s.send(output[:probeBytes])
	began := time.Now()
	for pause := probeLimit / 1000; err == nil; pause *= 2 {
		left := probeLimit - time.Since(began)
		if err = s.pendingError(); err != nil || left <= 0 {
			break
		}
		time.Sleep(min(pause, left))
	}
	return sent, err
}

func (s *socket) pendingError() (pending error) {
	s.control(func(fd int) {
		if errno, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ERROR); err == nil && errno != 0 {
			pending = syscall.Errno(errno)
		}
	})
	return pending
}

// control does nothing if the connection is closed, or is not the kernel's.
func (s *socket) control(do func(fd int)) {
	if conn, ok := beneathTLS(s.conn).(syscall.Conn); ok {
		if raw, err := conn.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { do(int(fd)) })
		}
	}
}
