package main

import (
	"os"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
)

// A session is to this program what a testing.T is to a test: it implements
// harness.T, so that servers and folders go away however the run ends.
type session struct {
	dir    string
	failed atomic.Bool

	mu       sync.Mutex
	cleanups []func()
}

func newSession(dir string) *session {
	s := &session{dir: dir}
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	go func() {
		<-interrupted
		s.mu.Lock() // for good: nothing more starts
		s.cleanUp()
		os.Exit(1)
	}()
	return s
}

// release runs the cleanups so far. After a failure it ends the program.
func (s *session) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanUp()
	if s.Failed() {
		os.Exit(1) //nolint:gocritic // nothing needs the lock after this
	}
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
	dir, err := os.MkdirTemp(s.dir, "holdfast-bench-")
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
	s.release()
}
