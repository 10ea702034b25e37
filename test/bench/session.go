package main

import (
	"os"
	"os/signal"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// A session is to this program what a testing.T is to a test: it implements
// harness.T, so that servers and folders go away however the run ends.
type session struct {
	*options
	began  time.Time
	failed atomic.Bool

	mu       sync.Mutex
	cleanups []func()
}

func newSession(opts *options) *session {
	s := &session{options: opts, began: time.Now()}
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A closed output must not end the program with its servers running. A broken socket raises this signal too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		<-interrupted
		s.mu.Lock() // for good: nothing more starts
		s.cleanUp()
		os.Exit(1)
	}()
	return s
}

// attempt runs work until it returns or calls Fatalf, then cleans up after it,
// and reports whether it succeeded.
func (s *session) attempt(work func()) bool {
	s.failed.Store(false)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		work()
	}()
	select {
	case <-ended:
	case <-time.After(s.Limit):
		s.Errorf("giving up after %s", s.Limit)
		s.release() // whatever waits for a server now fails
		<-ended
	}
	s.release()
	return !s.Failed()
}

func (s *session) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanUp()
}

func (s *session) cleanUp() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
	s.cleanups = nil
}

func (s *session) Cleanup(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

func (s *session) TempDir() string {
	dir, err := os.MkdirTemp(s.Dir, "holdfast-bench-")
	s.check(err)
	s.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (s *session) check(err error) {
	if err != nil {
		s.Fatalf("%v", err)
	}
}

func (s *session) Helper()                         {}
func (s *session) Failed() bool                    { return s.failed.Load() }
func (s *session) Logf(format string, args ...any) { progress(format, args...) }

func (s *session) Errorf(format string, args ...any) {
	s.failed.Store(true)
	progress("bench: "+format, args...)
}

func (s *session) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	runtime.Goexit()
}
